"""Running a plan's operations as processes of SIA's own."""
