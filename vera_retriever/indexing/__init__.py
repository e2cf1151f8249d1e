"""Adding documents and encoding their pages, here or on a Ray cluster."""
