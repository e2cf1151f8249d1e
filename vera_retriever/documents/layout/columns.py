"""Reading order: cutting a page at the gutters between columns, but not at the gaps in a table."""

import itertools
import re
from bisect import bisect_left, bisect_right
from operator import attrgetter, itemgetter
from typing import NamedTuple

from vera_retriever.documents.phrases import MARKER, Phrase, reads_right_to_left
from vera_retriever.documents.rects import Rect
from vera_retriever.text.sentences import ends_sentence

_LIST_START = re.compile(r"[•▪●■◦►➢]\s*\w|[•▪■◦►➢]$|(\d{1,2}\.|\[\d{1,3}\])($|\s)")
_MAX_DEPTH = 24
_MAX_TRIES = 40
_BOX_LINES = 6  # Short lines in a text box, beside its heading and its sentence.
_baseline = attrgetter("baseline")


class _Gap(NamedTuple):
    """The space between two phrases that face each other."""

    left: Phrase
    right: Phrase
    vote: float
    """Above zero if it looks like part of a gutter, below if like part of a table row."""


def link_wrapped_lines(phrases: list[Phrase]) -> None:
    """Link each phrase to the one below it where a sentence seems to run on. `phrases` go down the page."""
    baselines = [phrase.baseline for phrase in phrases]
    for phrase in phrases:
        if phrase.right - phrase.left < 3 * phrase.size or phrase.is_number:
            continue
        first = bisect_left(baselines, phrase.baseline + 0.7 * phrase.size)
        last = bisect_left(baselines, phrase.baseline + 2.4 * phrase.size, first)
        for below in phrases[first:last]:
            if below.left < phrase.right and below.right > phrase.left and not MARKER.fullmatch(below.text):
                if below.wraps_from is None and _runs_on(phrase, below):
                    phrase.wraps_to, below.wraps_from = below, phrase
                break


def _runs_on(above: Phrase, below: Phrase) -> bool:
    size = above.size
    if (
        abs(below.size - size) > 0.25 * size
        or below.right - below.left > 1.5 * (above.right - above.left) + size
    ):
        return False
    if below.text[0].islower() and not below.text.startswith("o "):
        return " " in above.text
    if not above.is_prose or below.baseline - above.baseline > 1.9 * size or above.bold != below.bold:
        return False
    # With no lower case to go by, the sign of wrapping is that both lines fill the column.
    even = abs(above.right - below.right) < 2.5 * size and abs(above.left - below.left) < 2.5 * size
    return even and below.is_prose and not (ends_sentence(above.text) and above.wraps_from is None)


def split_columns(phrases: list[Phrase], rules: list[Rect]) -> list[list[Phrase]]:
    """Regions in reading order, none with a gutter in it. `phrases` go down the page; rules end a gutter."""
    return _split(phrases, _gaps(phrases), sorted(rules, key=itemgetter(1)), 0)


def _gaps(phrases: list[Phrase]) -> list[_Gap]:
    baselines = [phrase.baseline for phrase in phrases]
    gaps = []
    for phrase in phrases:
        first = bisect_left(baselines, phrase.baseline - 0.8 * phrase.size)
        last = bisect_left(baselines, phrase.baseline + 0.8 * phrase.size, first)
        edge = phrase.right
        beyond = [other for other in phrases[first:last] if other.left > edge]
        if beyond:
            nearest = min(beyond, key=lambda other: other.left + abs(other.baseline - phrase.baseline))
            gaps.append(_Gap(phrase, nearest, _vote(phrase, nearest)))
    return gaps


def _vote(left: Phrase, right: Phrase) -> float:
    if right.left - left.right < 0.6 * min(left.size, right.size):
        return 0
    level = abs(left.baseline - right.baseline) < 0.2 * min(left.size, right.size)
    if left.is_prose and _LIST_START.match(right.text):
        return 0.7
    if level and (right.is_number or MARKER.fullmatch(left.text)):
        return -1
    if left.in_sidebar != right.in_sidebar:
        return 1
    if left.is_vertical_writing and right.is_vertical_writing:
        # Tiers, unless one side is a speaker or a page number. No capitals or spaces show that it is prose.
        return float(left.is_prose and len(right.text) > 3)
    flowing = [
        phrase for phrase in (left, right) if (phrase.wraps_from or phrase.wraps_to) and phrase.is_prose
    ]
    if flowing and left.is_prose and right.is_prose:
        return 1
    if any(phrase.wraps_from and phrase.wraps_to for phrase in flowing):
        # A cell beside the middle of a three-line cell is only centred on it.
        return 0.4 if left.is_number or right.is_number else 0.7
    if left.is_prose and right.is_prose:
        return 0.5 if ends_sentence(left.text) or not level else 0
    if not level:
        return 0 if left.is_number or right.is_number else 0.5
    return 0 if flowing and (left.wraps_from or right.wraps_from) else -0.5


def _split(phrases: list[Phrase], gaps: list[_Gap], rules: list[Rect], depth: int) -> list[list[Phrase]]:
    gutter = _best_gutter(phrases, gaps, rules) if depth < _MAX_DEPTH else None
    if gutter is None:
        return [phrases] if phrases else []
    x, top, bottom = gutter
    between = [phrase for phrase in phrases if top < phrase.baseline < bottom]
    sides = (
        [phrase for phrase in between if phrase.left < x],
        [phrase for phrase in between if phrase.left >= x],
    )
    parts = [[phrase for phrase in phrases if phrase.baseline <= top]]
    for left, right in _side_by_side(*sides):
        parts += (right, left) if reads_right_to_left(between) else (left, right)
    parts.append([phrase for phrase in phrases if phrase.baseline >= bottom])
    homes = {phrase: index for index, part in enumerate(parts) for phrase in part}
    inside: list[list[_Gap]] = [[] for _ in parts]
    for gap in gaps:
        if homes[gap.left] == homes[gap.right]:
            inside[homes[gap.left]].append(gap)
    regions = []
    for part, own in zip(parts, inside, strict=True):
        regions += _split(part, own, _rules_among(part, rules) if own else [], depth + 1)
    return regions


def _rules_among(phrases: list[Phrase], rules: list[Rect]) -> list[Rect]:
    first = bisect_left(rules, phrases[0].baseline - 1, key=itemgetter(1))
    last = bisect_right(rules, phrases[-1].baseline + 1, first, key=itemgetter(1))
    left, right = min([phrase.left for phrase in phrases]), max([phrase.right for phrase in phrases])
    return [rule for rule in rules[first:last] if rule[0] < right and rule[2] > left]


def _best_gutter(
    phrases: list[Phrase], gaps: list[_Gap], rules: list[Rect]
) -> tuple[float, float, float] | None:
    """The x, top and bottom of the clear strip with the most votes, if any has enough."""
    best, best_votes = None, 0.99
    tried: set[_Gap] = set()
    # The narrowest gap of a gutter is the one that shows where the gutter is.
    candidates = sorted(
        (gap for gap in gaps if gap.vote > 0 or _starts_sentences(gap)),
        key=lambda gap: gap.right.left - gap.left.right,
    )
    untried = (gap for gap in candidates if gap not in tried)
    for _, seed in zip(range(_MAX_TRIES), untried, strict=False):
        width = seed.right.left - seed.left.right
        x = seed.right.left - min(width / 2, 2.5 * seed.right.size)
        top, bottom = _clear_strip(phrases, rules, x, seed.left.baseline)
        first = bisect_right(gaps, top, key=attrgetter("left.baseline"))
        last = bisect_left(gaps, bottom, first, key=attrgetter("left.baseline"))
        crossing = [gap for gap in gaps[first:last] if gap.left.right <= x <= gap.right.left]
        tried.update(crossing)
        top, bottom, crossing = _without_tables(top, bottom, crossing)
        # One wide space in one line is justified text, or a running header.
        if len(crossing) < 2 and (width < 3 * seed.left.size or not top < seed.right.baseline < bottom):
            continue
        votes_for = sum(gap.vote for gap in crossing if gap.vote > 0)
        votes = sum(gap.vote for gap in crossing)
        if votes_for >= 8:  # So much prose settles it, even with tables side by side further down.
            votes = max(votes, votes_for / 2)
        if votes < 1 and _parts_boxes(crossing):
            votes = 1
        if votes > best_votes:
            best, best_votes = (x, top, bottom), votes
    return best


def _starts_sentences(gap: _Gap) -> bool:
    """Whether each side is the first line of a whole sentence, as the labels of a table's rows are not."""
    for line in gap.left, gap.right:
        if line.wraps_from or not line.wraps_to or line.text[0].islower():
            return False
        while line.wraps_to and not ends_sentence(line.text):
            line = line.wraps_to
        if not ends_sentence(line.text):
            return False
    return True


def _parts_boxes(crossing: list[_Gap]) -> bool:
    """Whether a strip lies between text boxes: each a heading, a sentence, and a few short lines."""
    starts = [index for index, gap in enumerate(crossing) if _starts_sentences(gap)]
    if not starts or starts[0] > 1 or any(gap.vote == -1 for gap in crossing):
        return False
    if sum(gap.vote < 0 for gap in crossing) > _BOX_LINES * len(starts):
        return False
    # A table of prose has one header, over all its rows.
    return len(starts) == 1 or all(
        index and _heads(crossing[index - 1].left, crossing[index].left) for index in starts
    )


def _heads(heading: Phrase, line: Phrase) -> bool:
    return (heading.bold and not line.bold) or heading.size > 1.1 * line.size


def _clear_strip(phrases: list[Phrase], rules: list[Rect], x: float, y: float) -> tuple[float, float]:
    """The baselines of the nearest things above and below `y` that cross `x`. Both lists go down the page."""

    def phrase_across(places: range, default: float) -> float:
        return next((phrases[i].baseline for i in places if phrases[i].left < x < phrases[i].right), default)

    place = bisect_left(phrases, y, key=_baseline)
    top = phrase_across(range(place - 1, -1, -1), -1e9)
    bottom = phrase_across(range(place, len(phrases)), 1e9)
    first, place, last = (bisect_left(rules, level, key=itemgetter(1)) for level in (top, y, bottom))

    def rule_across(places: range, default: float) -> float:
        return next((rules[i][1] for i in places if rules[i][0] + 8 < x < rules[i][2] - 8), default)

    return rule_across(range(place - 1, first - 1, -1), top) + 0.5, rule_across(
        range(place, last), bottom
    ) - 0.5


def _without_tables(top: float, bottom: float, crossing: list[_Gap]) -> tuple[float, float, list[_Gap]]:
    """Shorten a strip that runs on into a full-width table above or below the columns."""
    in_favour = [gap.left.baseline for gap in crossing if gap.vote >= 0.5]
    if not in_favour:
        return top, bottom, crossing
    rows = [gap.left for gap in crossing if gap.vote == -1 and gap.right.is_number]
    above = [row.bottom for row in rows if row.baseline < in_favour[0]]
    below = [row.top for row in rows if row.baseline > in_favour[-1]]
    if len(above) >= 2:
        top = above[-1]
    if len(below) >= 2:
        headers = (gap.left.top for gap in crossing if gap.vote < 0 and gap.left.baseline > in_favour[-1])
        bottom = next(headers)
    return top, bottom, [gap for gap in crossing if top < gap.left.baseline < bottom]


def _side_by_side(left: list[Phrase], right: list[Phrase]) -> list[tuple[list[Phrase], list[Phrase]]]:
    """Two columns whole; or pair by pair, if each entry on the left starts level with one on the right."""
    starts, facing = _entry_starts(left), _entry_starts(right)
    cuts = [start.top for start in starts if any(map(start.shares_line, _about_level(start, facing)))]
    if len(cuts) < 2 or len(cuts) < 0.75 * len(starts) or _width(left) > 0.8 * _width(right):
        return [(left, right)]
    if starts[-1].in_sidebar != facing[-1].in_sidebar or starts[-1].is_vertical_writing:
        return [(left, right)]
    pairs: list[tuple[list[Phrase], list[Phrase]]] = [([], []) for _ in cuts]
    cuts = sorted(cuts[1:])
    for side, column in enumerate((left, right)):
        for phrase in column:
            pairs[bisect_left(cuts, phrase.baseline)][side].append(phrase)
    return pairs


def _about_level(phrase: Phrase, column: list[Phrase]) -> list[Phrase]:
    first = bisect_left(column, phrase.baseline - 2 * phrase.size, key=_baseline)
    return column[first : bisect_left(column, phrase.baseline + 2 * phrase.size, first, key=_baseline)]


def _entry_starts(column: list[Phrase]) -> list[Phrase]:
    pairs = itertools.pairwise(column)
    return column[:1] + [
        below for above, below in pairs if below.baseline - above.baseline > 1.5 * below.size
    ]


def _width(column: list[Phrase]) -> float:
    return max((phrase.right for phrase in column), default=0) - min(
        (phrase.left for phrase in column), default=0
    )
