"""The compiled kernels: `cpu`, and one module per instruction set with the names in `api`."""
