"""Adding a value to a settings file, and taking it out again, without touching any other byte.

Each format has `load`, `add` and `remove`, which raise ValueError for a file that they cannot handle. `add` notes
in `before` whatever `remove` could not work out from the text, such as which containers were not there.
"""
