name: builtin-go
version: 1
