"""The labels of numbered lists."""

_ROMAN = "m cm d cd c xc l xl x ix v iv i".split()
_VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)


def numeral(number: int, kind: str) -> str:
    """`kind` is the first label of its series: a, A, i, I or 01. Any other gives digits."""
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number).zfill(2 if kind == "01" else 1)
    if kind in "aA":
        return chr(ord(kind) + (number - 1) % 26) * ((number + 25) // 26)
    label = ""
    for letters, value in zip(_ROMAN, _VALUES, strict=True):
        times, number = divmod(number, value)
        label += letters * times
    return label.upper() if kind == "I" else label
