"""Rows as the things that compete for a question: sentences, table rows and figures."""
