"""A page's phrases as lines, columns, blocks and tables."""
