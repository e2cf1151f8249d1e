"""What a document calls itself."""

import re
from collections.abc import Sequence
from itertools import takewhile

from vera_retriever.documents.structure.blocks import SAME_SIZE, Block, Style, style_of
from vera_retriever.pages import Row
from vera_retriever.text.labels import COMPANY, is_title_case, plain
from vera_retriever.text.numbering import leading_number
from vera_retriever.text.sentences import ends_clause

LONGEST = 200
LARGE = 18
"""Points: type of this size is a title's even among the large words of slides."""

_FORM = re.compile(r"form\s+[\dA-Z]{1,2}-[\dA-Z/]{1,5}\b", re.IGNORECASE)
_REGISTRANT = re.compile(r"\(\s*exact name of (the )?(registrant|issuer)", re.IGNORECASE)
_PERIOD = re.compile(
    r"(?:fiscal |financial )?(?:year|quarter(?:ly period)?) ended\b.{0,30}?"
    r"((?:\d{1,2} )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?:\d{1,2} ?, ?)?\d{4})",
    re.IGNORECASE,
)
_INSTRUMENT = re.compile(
    r"(agreement|contract|lease|licen[cs]e|deed|amendment|addendum|indenture|memorandum|terms|vertrag|合同)\b",
    re.IGNORECASE,
)
_STATIONERY = re.compile(
    r"(table of )?contents$|confidential|execution\s?(copy|version)|draft$|[“\"]\w+[”\"]$"
    r"|page \d|abstract$|by\s|introduction$",
    re.IGNORECASE,
)


def find_title(blocks: Sequence[Block], body: Style) -> tuple[str, Sequence[Block]]:
    """The title or "", and the blocks of the cover that it ends, which open no section."""
    if not blocks or blocks[0].page.number > 2:
        return "", ()
    if blocks[0].rows[0].span:
        return _of_text(blocks), ()
    cover = list(takewhile(lambda block: block.page is blocks[0].page, blocks))
    rows = [row for block in cover for row in block.rows]
    if title := _of_filing(rows):
        return title, cover
    named = _largest(rows, body) or _instrument([row for block in cover[:12] for row in block.rows[:3]])
    header = [row for row in blocks[0].page.rows if row.kind == "margin"]
    if not named and (running := _instrument(header)):
        return plain(running[-1].text), ()
    named = named or next(
        (
            b.rows
            for b in cover[:2]
            if _is_centred_heading(b, body) and b.rows[0].bold and _could_name(b.text)
        ),
        (),
    )
    if not named:
        return "", ()
    last = next(n for n, block in enumerate(cover) if named[-1] in block.rows)
    subtitles = list(takewhile(lambda block: _is_centred_heading(block, body), cover[last + 2 :]))
    last += len(subtitles) + 1 if subtitles and cover[last + 1].kind == "heading" else 0
    has_prose = any(block.is_prose for block in cover)
    return plain(" ".join(row.text for row in named))[:LONGEST], cover[: last + 1] if has_prose else cover


def _is_centred_heading(block: Block, body: Style) -> bool:
    return (
        block.kind == "heading"
        and style_of(block.rows[0], "", body).centred
        and not leading_number(block.text)
    )


def _of_text(blocks: Sequence[Block]) -> str:
    """A first line that is the only heading of its rank, or that has a heading right under it."""
    first, others = blocks[0], [block for block in blocks[1:] if block.kind == "heading"]
    if first.kind != "heading" or len(blocks) < 2 or not _could_name(plain(first.text)):
        return ""
    if first.text.startswith("#"):
        rank = first.text.split()[0]
        alone = not any(block.text.split()[0] in (rank, rank[1:]) for block in others)
    else:
        alone = not others or others[0] is blocks[1]
    return plain(first.text)[:LONGEST] if alone else ""


def _of_filing(rows: Sequence[Row]) -> str:
    """The largest type on a regulator's form names the regulator, so the filer and period are sought."""
    text = " ".join(row.text for row in rows)
    form = _FORM.search(text)
    for n, row in enumerate(rows):
        if form and n and (note := _REGISTRANT.search(row.text)):
            above = [row.text[: note.start()], *(row.text for row in rows[n - 1 :: -1])]
            line = next((line for line in above if sum(map(str.isalpha, line)) > 1), "")
            company = plain(re.sub(r"(?i).*file (number|no\.?):? ?[\d-]+", "", line))
            period = _PERIOD.search(text)
            ended = f"{period[0].lower().partition(' ended')[0]} ended {period[1]}" if period else ""
            return ", ".join(filter(None, [company, f"Form {form[0].split()[1]}", ended]))
    return ""


def _largest(rows: Sequence[Row], body: Style) -> Sequence[Row]:
    """The largest type if it is large, with the lines nearly as large that adjoin it."""
    upright = [row for row in rows if row.box.x1 - row.box.x0 > row.box.y1 - row.box.y0]
    fit = [row for row in upright if row.kind != "table" and sum(map(str.isalpha, row.text)) > 3]
    largest = max(fit, key=lambda row: round(row.size), default=None)
    if largest is None or largest.size < min(1.18 * body.size, LARGE):
        return ()

    def adjoins(pair: tuple[Row, Row]) -> bool:
        row, other = pair
        gap = max(row.box.y0 - other.box.y1, other.box.y0 - row.box.y1)
        large = other.size * SAME_SIZE > largest.size or other.size > max(0.4 * largest.size, 1.5 * body.size)
        return large and gap < 1.5 * (largest.box.y1 - largest.box.y0) and _could_name(other.text)

    n = rows.index(largest)
    before = [other for _, other in takewhile(adjoins, zip(rows[n::-1], rows[:n][::-1], strict=False))]
    after = [other for _, other in takewhile(adjoins, zip(rows[n:], rows[n + 1 :], strict=False))]
    named = [*reversed(before), largest, *after]
    return named if len(named) <= 6 and _could_name(largest.text) and largest.size else ()


def _instrument(rows: Sequence[Row]) -> Sequence[Row]:
    """A contract's name, which is often in the same type as the notices above it."""
    for n, row in enumerate(rows):
        short = len(row.text) < 90 and not ends_clause(row.text) and not row.text.upper().startswith("THIS")
        set_apart = row.text[0].isupper() and (
            row.kind == "heading" or (row.box.x0 > 0.15 and len(row.text) < 50)
        )
        if (
            short
            and _INSTRUMENT.search(row.text)
            and _could_name(row.text)
            and (set_apart or is_title_case(row.text))
        ):
            above = rows[n - 1]
            wrapped = n and above.block == row.block and above.kind == "heading" and _could_name(above.text)
            return [above, row] if wrapped and not COMPANY.match(above.text) else [row]
    return ()


def _could_name(text: str) -> bool:
    number = leading_number(text)
    numbered = number and (number.worded or not number.label.isdigit())
    return not (numbered or _STATIONERY.match(text) or text.lower().startswith("exhibit"))
