"""Reports: queries over what is already recorded."""
