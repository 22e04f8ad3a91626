name: builtin-node
version: 1
