"""Raised digits: powers and footnote marks."""

RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISED = RAISED_DIGITS + "⁺⁻ⁿ"
RAISE = str.maketrans("0123456789+-n−–", RAISED + "⁻⁻")
FOOTNOTE_MARK = f"\\[[\\d, ]+\\]|[{RAISED_DIGITS}][{RAISED_DIGITS},]*+"
"""A pattern. Possessive, or repeating it would backtrack exponentially."""
