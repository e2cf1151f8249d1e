"""A file for each kind of input; `registry.py` lists them."""
