"""Writing systems that put no spaces between words, as ranges for a regular expression's character class."""

CJK = "\u3040-\u30ff\u3400-\u9fff"
"""Kana and Han."""
FULL_WIDTH = "\u3000-\u303f\uff00-\uffef"
"""The punctuation and wide letters that go with them."""
THAI = "\u0e00-\u0e7f"
