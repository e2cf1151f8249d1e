"""The names of the three main financial statements, as headings and as a question points at them."""

import re
from itertools import pairwise

from vera_retriever.text.sentences import sentence_starts

_NAMES = {
    "balance": r"balance sheets?|statements? of (?:consolidated )?financial (?:position|condition)",
    "income": r"(?:income|earnings|profit (?:and|&) loss|p&l) (?:statements?|account)|p&l"
    r"|statements? of (?:consolidated )?(?:income|operations|earnings|profit or loss)",
    "cash": r"cash[ -]?flows? statements?|statements? of (?:consolidated )?cash[ -]?flows?",
}
_KINDS = r"(?:(?:unaudited|interim|condensed|consolidated|combined|group) )*"
_ANY = rf"{_KINDS}(?:{'|'.join(_NAMES.values())})"
_HEADING = re.compile(rf"{_ANY}(?: and (?:other )?comprehensive \w+)?\W*(?:\(.*|continued|unaudited)?", re.I)
_THE = r"(?:the|its|their|[\w.&]+['’]s)"
_POINTER = re.compile(
    r"(?<!included)(?<!recognised)(?<!recognized)(?<!recorded)(?<!classified),?(?:^| )"
    rf"(?:according to|based on|using(?: only)?|use|per|from|in|on|at|within|see|check) {_THE} {_ANY}"
    rf"(?:,? (?:and|or) (?:{_THE} )?{_ANY})*(?![\w-]| date),?",
    re.IGNORECASE,
)


_NOT_THE_FIRMS = re.compile(r"parent|company only|pro forma|forecast|projected|percent|guarantor", re.I)
_ASIDE = re.compile(
    r"(?i)\([^()]*\)|, (?:net$|(?:net of|including|less)\b.*)|(?<=^total )operating(?= revenues?$)"
)
_OWNERS = re.compile(
    r"\b(income|loss|earnings|profit)\W+attributable to "
    r"(?!.*(?:controlling|minority|\bper\b|\bclass\b|participating|preferred|continu|acqui)).*",
    re.IGNORECASE,
)
_OF_THE_GROUP = re.compile(r"consolidated|group", re.IGNORECASE)


def standing(titles: str) -> int:
    """How well the lines over a statement say that it is the whole firm's own, from 0 to 2."""
    return 0 if _NOT_THE_FIRMS.search(titles) else 2 if _OF_THE_GROUP.search(titles) else 1


def without_asides(line: str) -> str:
    """A line's name as a question would put it: "Net income (loss) attributable to Acme" is net income."""
    return _OWNERS.sub(r"\1", _ASIDE.sub(" ", line))


def names_a_statement(text: str) -> bool:
    return bool(_kinds_in(text))


def statement_headed(heading: str) -> str | None:
    """Which statement a line is the title of, if any."""
    return next(iter(_kinds_in(heading))) if _HEADING.fullmatch(" ".join(heading.split())) else None


def statements_pointed_at(question: str) -> list[str]:
    """Those that are named as the place to look, as in "according to the balance sheet"."""
    return [kind for pointer in _POINTER.finditer(question) for kind in _kinds_in(pointer[0])]


def without_pointers(question: str) -> str:
    """After the question, a sentence that only says where to look goes whole."""
    first, *later = (question[a:b] for a, b in pairwise([0, *sentence_starts(question), len(question)]))
    kept = [each for each in later if "?" in each or "?" not in question or not _only_points(each)]
    rest = _POINTER.sub("", "".join([first, *kept])).strip()
    return rest if re.search(r"\w", rest) else question


def _only_points(sentence: str) -> bool:
    """Unlike "Using the balance sheet, work out the gearing."."""
    pointer = _POINTER.search(sentence)
    return pointer is not None and not (pointer.start() == 0 and pointer[0].endswith(","))


def _kinds_in(text: str) -> list[str]:
    return [kind for kind, names in _NAMES.items() if re.search(names, " ".join(text.split()), re.I)]
