"""A file for each kind of signal; `ranking/columns.py` lists them."""
