"""Which headings stand under which. In doubt the outer one is closed, since none beats a wrong one."""

import re
from collections.abc import Callable
from typing import NamedTuple

from vera_retriever.documents.structure.blocks import Style
from vera_retriever.documents.structure.heading import Heading
from vera_retriever.text.labels import comparable, units_in, without_units
from vera_retriever.text.numbering import ATTACHMENT, DECIMAL, DIVISIONS, Number, Reading

DEEPEST = 10
MOST_SKIPPED = 4
"""How far a number may jump and still be of the same series."""

_CONTINUED = re.compile(r"\W*\b(continued|cont[’']?d\.?|cont\.)\W*$", re.IGNORECASE)
_PREAMBLES = ("recitals", "witnesseth", "preamble", "whereas")
_UNNUMBERED = Reading("", ())


class _Open(NamedTuple):
    heading: Heading
    scheme: str
    value: tuple[int, ...]


class OpenSections:
    """The headings in force, as a document is read from its start."""

    def __init__(self, body: Style) -> None:
        self._body = body
        self._open: list[_Open] = []

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(each.heading.text for each in self._open if each.heading.text)

    def clear(self) -> None:
        self._open.clear()

    def end_paragraph(self) -> bool:
        """Closes a heading that names one paragraph, and says whether there was one."""
        return bool(self._open and self._open[-1].heading.reach == "paragraph" and self._open.pop())

    def end_statement(self) -> None:
        """A title centred over a table does not head the prose on the next page."""
        self._open = [
            o for o in self._open if not (o.heading.reach == "statement" and o.heading.style.centred)
        ]

    def enter(self, heading: Heading) -> None:
        if self._repeats(heading):
            return
        self.end_paragraph()
        if heading.text and not heading.run_in:
            self._open = [each for each in self._open if each.heading.reach == "section"]
        reading = heading.number.readings[0] if heading.number else _UNNUMBERED
        if heading.level:
            depth = self._first(lambda other: not _is_listed_above(other.heading, heading))
        elif heading.reach == "signatures":
            depth = 0
        elif heading.reach == "paragraph":
            depth = len(self._open)
        elif heading.number:
            depth, reading = self._after_fellow(heading, heading.number) or (
                self._out_of_series(heading, reading),
                reading,
            )
        else:
            depth = self._by_style(heading)
        self._open[min(depth, DEEPEST - 1) :] = [_Open(heading, *reading)]

    def _first(self, matches: Callable[[_Open], object], start: int = 0) -> int:
        return next((n for n in range(start, len(self._open)) if matches(self._open[n])), len(self._open))

    def _past_last(self, matches: Callable[[_Open], object]) -> int:
        return max((n + 1 for n, other in enumerate(self._open) if matches(other)), default=0)

    def _repeats(self, heading: Heading) -> bool:
        """A heading printed again at the top of a page opens nothing."""
        name = comparable(without_units(heading.text))
        if heading.level or not name:
            return False
        if _CONTINUED.search(heading.text) and self._open:
            return True
        return heading.opens_page and any(comparable(without_units(text)) == name for text in self.path)

    def _after_fellow(self, heading: Heading, number: Number) -> tuple[int, Reading] | None:
        """In the place of the open number that this one follows most closely."""
        fits = [
            (step, -depth, reading)
            for depth, other in enumerate(self._open)
            for reading in number.readings
            if 0 < (step := _step(other, reading)) <= (MOST_SKIPPED if len(number.readings) == 1 else 1)
            # The steps of a procedure are not chapters.
            and not (heading.run_in and len(reading.value) == 1 and self._is_major(other.heading))
        ]
        if not fits:
            return None
        _, innermost, reading = min(fits)
        return min(-innermost, self._first(lambda other: _is_former_parent(other, reading))), reading

    def _is_major(self, heading: Heading) -> bool:
        return bool(heading.level) or heading.style.is_larger(self._body)

    def _out_of_series(self, heading: Heading, reading: Reading) -> int:
        """For a number that starts a series, or that follows a gap too wide to be sure of."""
        scheme, value = reading
        if scheme == ATTACHMENT and heading.opens_page:
            return 0
        if scheme in DIVISIONS and heading.text:
            outer = (ATTACHMENT, *DIVISIONS[: DIVISIONS.index(scheme)])
            return self._first(
                lambda other: other.scheme == scheme or not (other.scheme in outer or other.heading.level)
            )
        if parent := self._past_last(lambda other: _is_parent(other, reading)):
            return parent
        depth = self._first(lambda other: _is_former_parent(other, reading))
        if heading.text and scheme == DECIMAL:
            depth = min(depth, self._first(lambda other: comparable(other.heading.text) in _PREAMBLES))
        # A list may start within a clause that is numbered alike, but not within such a list.
        fellows = [
            n for n, other in enumerate(self._open) if other.scheme == scheme and len(other.value) == 1
        ]
        starts_list = value == (1,) and heading.run_in
        if starts_list and fellows and (len(fellows) > 1 or scheme != DECIMAL):
            depth = min(depth, fellows[-1])
        if not starts_list and (heading.text or scheme != DECIMAL):
            depth = min(depth, self._first(lambda other: other.scheme == scheme and not other.heading.level))
        fixed = self._past_last(lambda other: _holds_series(other.heading, heading))
        if heading.run_in and (fixed or scheme != DECIMAL or not heading.text):
            return depth
        stays_above = Style.outranks if fixed else Style.is_larger
        return min(
            depth, self._first(lambda other: not stays_above(other.heading.style, heading.style), fixed)
        )

    def _by_style(self, heading: Heading) -> int:
        def is_closed(other: _Open) -> bool:
            mine, theirs = heading.style, other.heading.style
            if other.heading.run_in and not other.heading.level:
                return True
            if other.scheme in ("part", "item", ATTACHMENT):
                return False
            if not (other.scheme or other.heading.level):
                return heading.reach == "statement" or not theirs.outranks(mine)
            # "References" is set like "5 Conclusion". Plain bold serves at every level, so it shows nothing.
            is_peer = theirs.is_larger(self._body) and not theirs.outranks(mine)
            starts_anew = heading.opens_page and mine.centred and not (theirs.centred or other.heading.level)
            return is_peer or starts_anew or mine.is_larger(theirs)

        fixed = self._past_last(lambda other: (other.scheme or other.heading.level) and not is_closed(other))
        return self._first(is_closed, fixed)


def _holds_series(outer: Heading, first: Heading) -> bool:
    """Whether a new series of numbers stands under `outer` whatever their type."""
    if outer.level or units_in(outer.text):
        return True
    if not (outer.number and outer.text and first.number):
        return False
    return first.run_in or not (outer.run_in or first.number.worded > outer.number.worded)


def _is_listed_above(outer: Heading, inner: Heading) -> bool:
    """Generated outlines hang large titles under whatever came last."""
    return 0 < outer.level < inner.level and not (inner.style.is_larger(outer.style) and not outer.number)


def _step(before: _Open, reading: Reading) -> int:
    """How far `reading` has moved on from `before`, at the first level where they differ."""
    if reading.scheme != before.scheme or len(before.value) > len(reading.value):
        return 0
    return next((new - old for new, old in zip(reading.value, before.value, strict=False) if new != old), 0)


def _could_be_parent(other: _Open, reading: Reading) -> bool:
    return other.scheme in (DECIMAL, ".I", "article", "chapter") and len(other.value) < len(reading.value)


def _is_parent(other: _Open, reading: Reading) -> bool:
    return _could_be_parent(other, reading) and reading.value[: len(other.value)] == other.value


def _is_former_parent(other: _Open, reading: Reading) -> bool:
    """Clause 6.1 is not under article 5, even if article 6 was missed."""
    if not _could_be_parent(other, reading):
        return False
    *shared, last = reading.value[: len(other.value)]
    return tuple(shared) == other.value[:-1] and last == other.value[-1] + 1
