"""Tables: where they are on a page, and their columns, headers and rows."""
