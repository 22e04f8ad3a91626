"""One module or package for each command: its declaration, a few calls, and how its result prints."""
