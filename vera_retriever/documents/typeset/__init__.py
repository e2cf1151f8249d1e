"""Text laid out on pages of our own."""
