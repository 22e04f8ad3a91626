"""`sia note`, `sia memory` and `sia why`."""
