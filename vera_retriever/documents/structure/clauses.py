"""Headings that run into their paragraph: "12.3 Governing Law. This Agreement…"."""

import re
from collections.abc import Iterator
from itertools import takewhile

from vera_retriever.documents.structure.blocks import Block, Style
from vera_retriever.documents.structure.heading import SIGNATURES, Heading, could_head, is_contents_entry
from vera_retriever.pages import Row
from vera_retriever.text.labels import is_title_case, plain
from vera_retriever.text.numbering import ATTACHMENT, DECIMAL, Number, leading_number
from vera_retriever.text.sentences import ends_sentence, sentence_starts

_DEFINED = re.compile(
    r"(?:The term )?[“\"]([^”\"]{2,60})[”\"],? ?(?:shall|means|has|will|is|refers|includes)"
)
_NAME = re.compile(r"(?!The |This )[^\W\d_]{3}[\w ,&’'/-]{1,70}")
_DETERMINER = re.compile(r"\b(the|an?|your|this|is|are)\b", re.IGNORECASE)
_RUN_IN_END = re.compile(r":\s|\s[-–]\s|\s?—")


def run_in_headings(block: Block, body: Style) -> Iterator[Heading]:
    """Typed contracts leave no gap between clauses, so each row is tried."""
    place = block.page.number, block.start
    if SIGNATURES.match(block.text):
        yield Heading(*place, "", body, reach="signatures")
    for n, row in enumerate(block.rows):
        if heading := leading_number(row.text) and _numbered(block, n, body):
            yield heading
        elif not n and len(block.text) > 120 and not block.ends_earlier_sentence:
            title = run_in_title(block.text[:200])
            if _NAME.fullmatch(title) and is_title_case(title) and could_head(title, None):
                yield Heading(*place, title, body, run_in=True, reach="paragraph")


def _numbered(block: Block, n: int, body: Style) -> Heading | None:
    rows = [block.rows[n], *takewhile(lambda row: not has_dotted_number(row), block.rows[n + 1 : n + 3])]
    # Without the bold marks of Markdown and the dashes that underline typed words.
    number = leading_number(" ".join(re.sub(r"\*\*|-{3,}", " ", " ".join(row.text for row in rows)).split()))
    if not number or number.label.isdigit() or (len(block.rows) == 1 and is_contents_entry(rows[0])):
        return None
    scheme = number.readings[0].scheme
    if number.worded and scheme != DECIMAL and (scheme == ATTACHMENT or not run_in_title(number.rest)):
        return None
    heading = clause_heading(block, n, number, body, whole=len(rows) < 3)
    above = block.rows[n - 1].text
    if not n or ends_sentence(above) or above.isupper():
        return heading
    # In the middle of a sentence a number is a reference, but an address before a clause has no full stop.
    return heading if heading.text and has_dotted_number(rows[0]) and len(above) < 60 else None


def has_dotted_number(row: Row) -> bool:
    number = leading_number(row.text)
    return number is not None and not number.worded and len(number.readings[0].value) > 1


def clause_heading(block: Block, n: int, number: Number, body: Style, whole: bool) -> Heading:
    """`whole` says that `number.rest` is all of the paragraph, which may then be a title and no more."""
    following = block.page.rows[block.start + n + 1 : block.start + n + 2]
    has_body = any(has_dotted_number(row) and not has_dotted_number(block.rows[n]) for row in following)
    scheme, title = number.readings[0].scheme, run_in_title(number.rest)
    if not title and whole and len(number.rest) < 80 and (number.worded or scheme == DECIMAL):
        # A short item of a list looks the same, but has no clauses under it.
        title = plain(number.rest) if is_title_case(number.rest) or has_body else ""
    if not is_title_case(title) and (title.count(" ") > 3 or _DETERMINER.search(title)):
        title = ""  # A short sentence, such as a step of a procedure.
    if defined := _DEFINED.match(number.rest):
        title = defined[1]
    is_footnote = (0 < block.rows[n].size < 0.9 * body.size and not title.isupper()) or scheme == "()"
    text = plain(f"{number.label} {title}") if not is_footnote and could_head(title, None) else ""
    return Heading(block.page.number, block.start + n, text, body, number, run_in=True)


def run_in_title(text: str) -> str:
    """The few words before a stop, a colon or a dash, if a sentence follows them."""
    mark = _RUN_IN_END.search(text)
    end = min(next(sentence_starts(text), len(text)), mark.end() if mark else len(text))
    title = text[:end].rstrip(" .:-–—")
    return title if len(text) - end > 12 and len(title) <= 100 and not text[end].islower() else ""
