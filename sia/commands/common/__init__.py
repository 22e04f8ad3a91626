"""What commands share: how one is declared and found, and their common inputs and printers."""
