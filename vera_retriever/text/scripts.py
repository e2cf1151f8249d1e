"""Writing systems, as ranges for a regular expression's character class."""

import re

CJK = "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
"""Kana and Han."""
UNSPACED = CJK + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
"""Those with no spaces between words: also Thai, Lao, Burmese and Khmer."""
FULL_WIDTH = "\u3000-\u303f\u30fb\uff00-\uffef"
"""The punctuation and wide letters that go with Kana and Han."""

TAKES_NO_SPACE = re.compile(f"[{UNSPACED}{FULL_WIDTH}]")
"""Two of these are joined without a space."""
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
