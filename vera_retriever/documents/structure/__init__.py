"""A document's title and sections, from its outline, its type and its numbering."""
