"""Dispatch on call sites: the decorators, the drop-ins and their resolution. Each module loads on first use."""
