"""Whether a cell's number is in thousands or millions, by what its table says."""

import re
from typing import NamedTuple

from vera_retriever.answering.amounts import scale_of
from vera_retriever.answering.wording import subject
from vera_retriever.text.statements import names_a_statement

_NAMES = {3: " thousand", 6: " million", 9: " billion"}
_UNSCALED = re.compile(
    r"(?i)\bper\b|%|percent|\brat(?:e|io)\b|^[\d\W]*(?:number of )?(?:employees|headcount)"
)
_GROUPS_UNITS = re.compile(r"\((?:[^\d()]*|\W000s?)\)")
_EXCEPTIONS = re.compile(r"(?i)\bexcept\b([^)|]*)")
_NO_SUM = re.compile(r"(?i)\b(?:number of|price|pence|cents|days|return on|outstanding|employees)\b")
_PER_SHARE = subject("per share basic diluted")


class Labelled(NamedTuple):
    """A cell's text, and the words around it."""

    text: str
    label: str
    header: str
    group: str
    units: str
    heading: str
    is_summed: bool

    @property
    def scale(self) -> int | None:
        """The power of ten."""
        if _UNSCALED.search(f"{self.text} {self.label} {self.header}"):
            return None
        group = " ".join(_GROUPS_UNITS.findall(self.group))
        return next(filter(None, map(scale_of, (self.label, self.header, group, self.units))), None)

    @property
    def scale_name(self) -> str:
        """To follow the number, if there is no doubt of it."""
        return "" if self._may_be_excepted() else _NAMES.get(self.scale or 0, "")

    def _may_be_excepted(self) -> bool:
        """From units such as "in millions, except per share data"."""
        if not (found := _EXCEPTIONS.search(self.units)):
            return False
        excepted = subject(found[1])
        excepted |= _PER_SHARE if excepted & _PER_SHARE else frozenset()
        if (
            excepted & subject(f"{self.label} {self.header} {self.group}")
            or _NO_SUM.search(self.label)
            or re.search(r"\.\d\d", self.text)
            or len(set(re.findall("thousand|million|billion", self.units.lower()))) > 1
        ):
            return True
        # Outside the main statements, a row may count branches or customers.
        is_money = self.is_summed or re.search("[$€£¥]", self.text)
        return not (is_money or names_a_statement(f"{self.units} {self.heading}"))
