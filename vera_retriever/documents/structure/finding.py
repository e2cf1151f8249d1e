"""The lines that stand alone as headings, and the walk that gathers every kind."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from vera_retriever.documents.structure.blocks import Block, Style, style_of
from vera_retriever.documents.structure.clauses import (
    clause_heading,
    has_dotted_number,
    run_in_headings,
    run_in_title,
)
from vera_retriever.documents.structure.heading import (
    ASIDE,
    LONGEST,
    PAGE_REFERENCE,
    PERIOD,
    SIGNATURES,
    Heading,
    could_head,
    is_contents_entry,
)
from vera_retriever.pages import Row
from vera_retriever.text.labels import (
    COMPANY,
    comparable,
    is_title_case,
    plain,
    units_in,
    without_units,
)
from vera_retriever.text.numbering import DECIMAL, leading_number
from vera_retriever.text.sentences import ends_clause, ends_sentence

_MARKS = re.compile(r"#{1,6}(?=\s)")
_BROKEN_OFF = re.compile(r" (the|and|or|of)$|^.{45,} (to|with|for|by)$", re.IGNORECASE)
_SIGNED = re.compile(r"(?<!\w)/s/|^by:", re.IGNORECASE)
_CONTENTS = re.compile(r"(tableof)?contents|index|inhalt(sverzeichnis)?|sommaire|目[录錄次]")


def find_headings(blocks: Sequence[Block], body: Style) -> list[Heading]:
    marked = any(block.rows[0].span and _MARKS.match(block.text) for block in blocks)
    running = _running(blocks)
    headings: list[Heading] = []
    in_contents, taken = False, -1
    for n, block in enumerate(blocks):
        after = blocks[n + 1 : n + 4]
        in_contents &= not any(b.is_prose and b.page is block.page for b in (block, *after))
        if n == taken or comparable(block.text) in running or block.kind == "figure":
            continue
        if _CONTENTS.fullmatch(comparable(block.rows[0].text)):
            numbered = sum(bool(leading_number(row.text)) for row in block.page.rows)
            in_contents = not block.rows[0].span and (numbered > 2 or _lists_pages(block))
        elif in_contents and block.opens_page:
            in_contents = _lists_pages(block)
        if in_contents:
            continue
        if block.kind == "table":
            headings += _in_table(block, block.opens_page or blocks[n - 1].kind == "heading", body)
        elif heading := _standing_alone(block, blocks[n - 1] if n else None, after, body, marked):
            if heading.number and not heading.number.rest and after and _names(after[0], block):
                heading, taken = _joined(heading, after[0], body), n + 1
            headings.append(heading)
        else:
            headings += run_in_headings(block, body)
    return headings


def _running(blocks: Sequence[Block]) -> set[str]:
    """Short lines on so many pages that they are stationery, wherever they stand."""
    seen = {
        (comparable(b.text), b.page.number) for b in blocks if len(b.text) < LONGEST and not b.rows[0].span
    }
    pages = len({block.page.number for block in blocks})
    return {text for text, count in Counter(text for text, _ in seen).items() if count >= max(4, 0.4 * pages)}


def _lists_pages(block: Block) -> bool:
    rows = block.page.rows
    return 4 * sum(bool(PAGE_REFERENCE.search(row.text)) or row.text.isdigit() for row in rows) > len(rows)


def _standing_alone(
    block: Block, before: Block | None, after: Sequence[Block], body: Style, marked: bool
) -> Heading | None:
    first = block.rows[0]
    place = block.page.number, block.start
    if first.span and block.kind == "heading" and (marks := _MARKS.match(block.text)):
        text = plain(block.text)[:LONGEST]
        return Heading(*place, text, Style(), leading_number(text), level=len(marks[0]))
    if (
        not after
        or len(block.rows) > (6 if after[0].kind == "table" else 3)
        or len(block.text) > LONGEST + 120
        or any(map(has_dotted_number, block.rows[1:]))
    ):
        return None
    text = _title_among(block.rows)
    style, number = style_of(first, text, body), leading_number(text)
    if not could_head(text, number):
        return None
    stands_out = block.kind == "heading" or (
        all(row.bold for row in block.rows if without_units(row.text)) and not body.bold
    )
    stands_out |= first.bold and style.centred and _table_follows(after)
    if number:
        lettered = number.readings[-1].scheme == ".A" and number.rest and not ends_clause(block.text)
        if not (stands_out or number.worded or lettered) or (run_in_title(number.rest) and not first.bold):
            return None
        if not stands_out and number.rest and not is_title_case(number.rest):
            return None
        if number.label.isdigit() and not (first.bold or style.is_larger(body) or text.isupper()):
            return None
        return Heading(*place, text, style, number, opens_page=block.opens_page)
    if SIGNATURES.match(text):
        return Heading(*place, "" if len(text) > 16 else text, style, reach="signatures")
    is_statement = _table_follows(after) and not first.span and (block.opens_page or style.centred)
    if len(text) > 160 and not (is_statement or _is_bold_summary(block, after[0])):
        return None
    if block.ends_earlier_sentence or _leads_in(block, text):
        return None
    if marked or (body.is_larger(style) and not is_statement) or not _has_body(block, after):
        return None
    shouted = not (first.span or first.bold or style.is_larger(body))
    in_sentence = (before and not before.is_closed) or (ends_sentence(block.text) and text.count(" ") > 3)
    if shouted and (in_sentence or not (is_statement or any(len(b.text) > 100 for b in after[:2]))):
        return None
    # Italics and underlining leave no trace but the words' capitals and their place.
    titled = len(block.rows) == 1 and not first.span and is_title_case(text) and not ends_clause(block.text)
    if not (stands_out or (titled and text.count(" ") < 10 and after[0].is_prose and text[-1].isalpha())):
        return None
    if _is_signatory(block, before, after):
        return Heading(*place, "", style, reach="signatures")
    if is_statement:
        text = f"{_title_among(_repeated_lines(block))} {text}".strip()
    units = units_in(block.text) or (len(after[0].text) < 80 and units_in(after[0].text))
    if units and not any(b.kind == "table" for b in after[:2]):
        text += f" ({units})"  # They hold for every table of the section.
    heading = Heading(*place, text, style, opens_page=block.opens_page)
    return replace(heading, reach="statement") if is_statement and not style.is_larger(body) else heading


def _is_bold_summary(block: Block, following: Block) -> bool:
    """A sentence that heads the prose under it, as a risk factor's does."""
    bold = all(row.bold for row in block.rows) and not following.rows[0].bold
    return bold and following.is_prose and not block.text.isupper()


def _leads_in(block: Block, text: str) -> bool:
    """The start of a sentence, such as "The fees include:"."""
    if block.text.endswith(":"):
        return text.count(" ") > (3 if is_title_case(text) else 1)
    return _BROKEN_OFF.search(text) is not None


def _is_signatory(block: Block, before: Block | None, after: Sequence[Block]) -> bool:
    """A name beside the line that is signed."""
    near = [*([before] if before else []), *takewhile(lambda b: not b.is_prose, after[:2])]
    return any(_SIGNED.search(row.text) for b in near if b.page is block.page for row in b.rows[-3:])


def _repeated_lines(title: Block) -> list[Row]:
    """A first line that several statements share, such as a group's name, looks like a running header."""
    box = title.rows[0].box
    above = [row for row in title.page.rows if row.kind == "margin" and row.bold]
    return [row for row in above if 0 < box.y0 - row.box.y0 < 0.025 and not COMPANY.match(row.text)][:1]


def _table_follows(after: Sequence[Block]) -> bool:
    """Next, or after its units and other short asides."""
    for block in after:
        text = without_units(block.text)
        if block.kind == "table" or len(text) > 60 or (text and not (text[0] == "(" or PERIOD.match(text))):
            return block.kind == "table"
    return False


def _title_among(rows: Sequence[Row]) -> str:
    """The words of a heading, less the company, the period and the units around a statement's title."""
    lines = [without_units(row.text) for row in rows]
    kept = [line for n, line in enumerate(lines) if not (PERIOD.match(line) if n else COMPANY.match(line))]
    return plain(" ".join(kept))


def _has_body(block: Block, after: Sequence[Block]) -> bool:
    """Whether text or a table follows. A chart's title heads only the chart, and a name in a list nothing."""
    if block.page.width > block.page.height or block.rows[0].span:
        return True
    box = block.rows[-1].box
    if any(0 <= p.y0 - box.y0 < 0.06 and p.x0 < box.x1 and box.x0 < p.x1 for p in block.page.pictures):
        return any(b.is_prose for b in after[:1]) or block.opens_page
    return after[0].kind != "figure" and any(b.kind == "table" or len(b.text) > 50 for b in after)


def _names(block: Block, number: Block) -> bool:
    """Whether `block` is the title of a number that stands on a line of its own."""
    if block.page is not number.page or len(block.text) > 100 or block.kind == "table":
        return False
    return not (leading_number(block.text) or COMPANY.match(block.text)) and (
        block.kind == "heading" or is_title_case(block.text)
    )


def _joined(heading: Heading, title: Block, body: Style) -> Heading:
    style = style_of(title.rows[0], title.text, body)
    style = style if style.is_larger(heading.style) else heading.style
    return replace(heading, text=f"{heading.text} {plain(title.text)}", style=style)


def _in_table(block: Block, may_have_title: bool, body: Style) -> Iterator[Heading]:
    """A title that was read with its table, and clauses whose numbers hang like a column."""
    if block.rows[0].span:
        return
    first = block.rows[0]
    place, style = (block.page.number, block.start), style_of(first, first.text, body)
    centred = takewhile(lambda row: style_of(row, "", body).centred and _filled(row) < 2, block.rows[:3])
    text = _title_among([row for row in centred if not ASIDE.match(row.text)])
    number = leading_number(first.text)
    if number and number.worded and _filled(first) <= 2 and not any(map(is_contents_entry, block.rows[:3])):
        yield Heading(*place, text or plain(first.text), style, number, opens_page=block.opens_page)
    elif may_have_title and could_head(text, None) and " " in text and is_title_case(text):
        yield Heading(*place, text, style, opens_page=block.opens_page, reach="statement")
    elif all(_filled(row) <= 2 for row in block.rows) and sum(r.text[-1].isdigit() for r in block.rows) < 2:
        for n, row in enumerate(block.rows):
            number = leading_number(row.text)
            if number and number.rest and number.readings[0].scheme == DECIMAL and "." in number.label:
                yield clause_heading(block, n, number, body, whole=True)


def _filled(row: Row) -> int:
    return sum(bool(cell.text) for cell in row.cells)
