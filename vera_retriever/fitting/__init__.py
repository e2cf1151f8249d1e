"""Fitting the ranker on labelled questions."""
