"""Python functions as trees: `quote`, `compile` on a function, and `generic`."""
