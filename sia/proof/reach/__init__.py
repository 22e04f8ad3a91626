"""Which tests an edit can reach. Whatever cannot be told counts as reached."""
