"""Undoing cuts between columns of text that were only the names over a table's columns."""

from operator import attrgetter

from vera_retriever.documents.phrases import Phrase

_MAX_HEIGHT = 10  # Ems.


def rejoin_headers(regions: list[list[Phrase]]) -> list[list[Phrase]]:
    """Short regions side by side, just over rows of numbers, are one region with those rows."""
    joined: list[list[Phrase]] = []
    for region in regions:
        count = 0
        while count < len(joined) and _is_short_and_over(joined[-1 - count], region):
            count += 1
        if count > 1 and _starts_with_columns(region):
            head = [phrase for part in joined[-count:] for phrase in part]
            del joined[-count:]
            top = min(phrase.baseline for phrase in head)
            # The first lines of the header may be the last of the region above.
            if joined and 0 < top - joined[-1][-1].baseline < 2.6 * head[0].size:
                head += joined.pop()
            region = sorted(head + region, key=attrgetter("baseline", "left"))
        joined.append(region)
    return joined


def _is_short_and_over(part: list[Phrase], region: list[Phrase]) -> bool:
    top, size = region[0].baseline, region[0].size
    is_over = top - _MAX_HEIGHT * size < part[0].baseline and part[-1].baseline < top
    return is_over and not any(len(phrase.text) > 50 and phrase.wraps_to for phrase in part)


def _starts_with_columns(region: list[Phrase]) -> bool:
    first = [phrase for phrase in region[:80] if phrase.baseline < region[0].baseline + 7 * region[0].size]
    return sum(phrase.is_number for phrase in first) > 2
