name: builtin-rust
version: 1
