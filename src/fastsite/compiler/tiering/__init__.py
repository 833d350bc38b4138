"""Tiering: which functions become machine code, and when. Only `settings` and `tiered_code` load in a short run."""
