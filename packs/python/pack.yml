name: builtin-python
version: 1
