"""A Word file as it reads with every tracked change accepted."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vera_retriever.documents.formats.archives import (
    DAMAGED,
    Part,
    attribute,
    main_part,
    names_in,
    tag_of,
    unzipped,
)
from vera_retriever.documents.formats.base import File, Format
from vera_retriever.documents.formats.drawings import drawn
from vera_retriever.documents.formats.numerals import numeral
from vera_retriever.documents.formats.runs import Run, looks_like_heading, spelt
from vera_retriever.documents.formats.word.numbering import KINDS, Numbering
from vera_retriever.documents.formats.word.styles import Properties, Styles, is_on, own_properties
from vera_retriever.documents.formats.word.symbols import equation, form_value, in_font
from vera_retriever.documents.options import Unreadable
from vera_retriever.documents.typeset.grids import Compartment, tabulate
from vera_retriever.documents.typeset.manuscript import (
    Block,
    Manuscript,
    Paragraph,
    Table,
    one_line,
    prose,
    words_of,
)
from vera_retriever.text.raised import RAISE

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_WRAPPERS = {"sdt", "sdtContent", "customXml", "smartTag", "ins", "moveTo", "hyperlink", "dir", "bdo"}
_WRAPPERS |= {"AlternateContent", "Choice", "ruby", "rubyBase"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_PAGE_FIELDS = {"PAGE", "NUMPAGES", "SECTIONPAGES"}


def read_word(data: bytes) -> Manuscript:
    with unzipped(data) as archive:
        try:
            return _Reader(main_part(archive)).manuscript()
        except (ValueError, IndexError) as error:  # A number that is none.
            raise Unreadable(DAMAGED) from error


def _children(node: Element) -> Iterator[tuple[str, Element]]:
    """Through whatever only wraps them. Deleted and moved-away content is in elements that nothing enters."""
    for child in node:
        tag = tag_of(child)
        if tag in _WRAPPERS and not (tag == "AlternateContent" and tag_of(node) == "r"):
            yield from _children(child)
        else:
            yield tag, child


class _Reader:
    def __init__(self, document: Part) -> None:
        self._document = self._part = document
        self._root = document.xml()
        self._styles = Styles(document)
        self._numbering = Numbering(document, self._styles)
        self._settings = next((part.xml() for part in document.related("settings")), self._root)
        self._notes = {
            (kind, attribute(note, "id")): (part, note)
            for kind in ("footnote", "endnote")
            for part in document.related(kind + "s")
            for note in part.xml()
        }
        self._note_counts = {"footnote": 0, "endnote": 0}
        self._waiting: list[Block] = []
        """Notes, which follow the paragraph or table that cites them."""
        self._fields: list[str | None] = []
        """For each open field, its instruction so far; None once its result has begun."""
        self._title, self._level = "", 0
        self._has_backdrop = any(
            attribute(node, "color") not in (None, "FFFFFF") for node in self._root.iterfind("{*}background")
        ) or any(anchor.get("behindDoc") == "1" for anchor in self._root.iter("{*}anchor"))

    def manuscript(self) -> Manuscript:
        if next(self._root.iter("{*}altChunk"), None) is not None:
            raise Unreadable("it holds another document that is not merged yet; open it in Word and save it")
        margins = dict.fromkeys(self._margins())
        body = self._root.find("{*}body")
        return Manuscript([*margins, *([] if body is None else self._blocks(body, top=True))], self._title)

    def _margins(self) -> Iterator[Block]:
        """The words of the headers and footers that are in use."""
        for section in self._root.iter("{*}sectPr"):
            used = {
                "default": tag_of(section.getparent()) != "sectPrChange",
                "first": is_on(own_properties(section), "titlePg"),
                "even": is_on(own_properties(self._settings), "evenAndOddHeaders"),
            }
            for link in section.iterchildren("{*}headerReference", "{*}footerReference"):
                part = self._document.linked(attribute(link, "id"))
                if part and used.get(attribute(link, "type") or "default"):
                    for block in self._within(part, part.xml()):
                        lines = map(" ".join, block.rows) if isinstance(block, Table) else [words_of([block])]
                        yield from (Paragraph(one_line(line)) for line in lines if line.strip())

    def _within(self, part: Part, node: Element, shaded: bool = False) -> list[Block]:
        outer = self._part, self._fields
        self._part, self._fields = part, []
        blocks = self._blocks(node, shaded=shaded)
        self._part, self._fields = outer
        return blocks

    def _blocks(self, node: Element, top: bool = False, shaded: bool = False) -> list[Block]:
        blocks: list[Block] = []
        runs: list[Run] = []
        extras: list[Block] = []
        for tag, child in _children(node):
            if tag == "p":
                own = own_properties(child.find("{*}pPr"))
                properties = self._styles.of(own.get("pStyle", self._styles.default), "pPr") | own
                inherited = self._styles.of(own.get("pStyle", self._styles.default), "rPr")
                mark = inherited | own_properties(child.find("{*}pPr/{*}rPr"))
                runs += self._runs(child, inherited, shaded or is_on(properties, "shd"), extras)
                is_gone = "del" in mark or "moveFrom" in mark
                if is_gone and (following := child.getnext()) is not None and tag_of(following) == "p":
                    continue  # With its mark deleted, a paragraph runs on into the next.
                if runs or not (is_gone or is_on(mark, "vanish")):
                    blocks += self._paragraph(runs, properties, top)
                blocks += extras
                runs, extras = [], []
            elif tag == "tbl":
                blocks += self._table(child, shaded)
            if top:
                blocks += self._waiting
                self._waiting = []
        return blocks

    def _paragraph(self, runs: list[Run], properties: Properties, top: bool) -> list[Block]:
        label, depth = self._numbering.next_label(properties)
        text = spelt(runs).strip()
        if not text and (top or label in ("", "•")):
            return []
        text, level = f"{label} {text}", 0
        if properties.get("name") == "title" and top and not self._title:
            self._title, level = one_line(text), 1
            self._level = level
        elif (outline := int(properties.get("outlineLvl", 9))) < 9 and top:
            self._level = level = max(outline, 0) + 1 + bool(self._title)
        elif top and label != "•" and not properties.get("name", "").startswith("toc"):
            level = self._level + max(depth, 1) if looks_like_heading(runs) else 0
        return prose(text, level, depth)

    def _runs(self, node: Element, inherited: Properties, shaded: bool, extras: list[Block]) -> Iterator[Run]:
        for tag, child in _children(node):
            if tag in ("oMath", "oMathPara"):
                yield Run(equation(child))
            elif tag == "fldSimple":
                if not self._is_page_field(attribute(child, "instr")):
                    yield from self._runs(child, inherited, shaded, extras)
            elif tag == "r":
                own = own_properties(child.find("{*}rPr"))
                style = inherited | self._styles.of(own.get("rStyle"), "rPr") | own
                is_white = style.get("color", "").upper() == "FFFFFF"
                is_backed = shaded or self._has_backdrop or is_on(style, "shd") or "highlight" in style
                unseen = (
                    is_on(style, "vanish") or (is_white and not is_backed) or style.get("sz") in ("1", "2")
                )
                if text := "".join(self._characters(child, unseen, shaded, extras)):
                    struck = is_on(style, "strike") or is_on(style, "dstrike")
                    yield Run(text, is_on(style, "b"), style.get("vertAlign") == "superscript", struck)

    def _is_page_field(self, instruction: str | None) -> bool:
        """A header's page number means nothing on our pages."""
        return self._part is not self._document and not _PAGE_FIELDS.isdisjoint(
            (instruction or "").split()[:1]
        )

    def _characters(self, run: Element, unseen: bool, shaded: bool, extras: list[Block]) -> Iterator[str]:
        fields = self._fields
        for tag, node in _children(run):
            if tag == "fldChar":
                step = attribute(node, "fldCharType")
                if step == "begin":
                    yield "" if unseen else form_value(node)
                    fields.append("")
                elif fields and step == "end":
                    fields.pop()
                elif fields and not self._is_page_field(fields[-1]):
                    fields[-1] = None
            elif tag == "instrText" and fields and fields[-1] is not None:
                fields[-1] += node.text or ""
            elif unseen or any(field is not None for field in fields):
                continue
            elif tag == "t":
                yield in_font(node.text or "", attribute(run.find("{*}rPr/{*}rFonts"), "ascii"))
            elif tag == "sym":
                yield in_font(chr(int(attribute(node, "char") or "20", 16)), attribute(node, "font"))
            elif tag == "r":  # The base of ruby text.
                yield from self._characters(node, unseen, shaded, extras)
            elif tag in ("footnoteReference", "endnoteReference"):
                yield self._cite(tag.removesuffix("Reference"), node)
            elif tag in ("drawing", "pict", "object", "AlternateContent"):
                extras += drawn(node, self._part, lambda box: self._within(self._part, box, shaded=True))
            else:
                yield _CHARACTERS.get(tag, "")

    def _cite(self, kind: str, reference: Element) -> str:
        """The note's mark. Its text waits for the end of the paragraph."""
        if (found := self._notes.pop((kind, attribute(reference, "id")), None)) is None:
            return ""
        mark = ""
        if attribute(reference, "customMarkFollows") not in ("1", "true"):
            self._note_counts[kind] += 1
            style = attribute(self._settings.find(f"{{*}}{kind}Pr/{{*}}numFmt"))
            label = numeral(
                self._note_counts[kind], KINDS.get(style or "", "1" if style or kind == "footnote" else "i")
            )
            mark = label.translate(RAISE) if label.isdigit() else f"[{label}]"
        blocks = self._within(*found)
        if blocks and isinstance(blocks[0], Paragraph):
            blocks[0] = Paragraph(f"{mark} {blocks[0].text}".strip(), depth=1)
        self._waiting += blocks
        return mark

    def _table(self, table: Element, shaded: bool) -> list[Block]:
        style = attribute(table.find("{*}tblPr/{*}tblStyle"))
        shaded = shaded or self._styles.shades(style) or is_on(own_properties(table.find("{*}tblPr")), "shd")
        rows: list[list[Compartment]] = []
        headers = 0
        for row in (node for tag, node in _children(table) if tag == "tr"):
            properties = own_properties(row.find("{*}trPr"))
            if "del" in properties or is_on(properties, "hidden"):
                continue
            headers += is_on(properties, "tblHeader") and headers == len(rows)
            above = {cell.column: cell for cell in rows[-1]} if rows else {}
            cells: list[Compartment] = []
            column = int(properties.get("gridBefore", 0))
            for cell in (node for tag, node in _children(row) if tag == "tc"):
                own = own_properties(cell.find("{*}tcPr"))
                columns = max(int(own.get("gridSpan", 1)), 1)
                if own.get("vMerge", "restart") != "restart" and column in above:
                    cells.append(above[column]._replace(columns=columns, repeated=True))
                elif own.get("hMerge", "restart") != "restart" and cells:
                    cells[-1] = cells[-1]._replace(columns=cells[-1].columns + columns)
                elif "cellDel" not in own:
                    cells.append(
                        Compartment(column, self._blocks(cell, shaded=shaded or is_on(own, "shd")), columns)
                    )
                column += columns
            rows.append(cells)
        return tabulate(rows, headers)


def _is_word(file: File) -> bool:
    return any(name.startswith("word/document") for name in names_in(file.data))


WORD = Format(frozenset({".docx", ".docm", ".dotx"}), _is_word, lambda file: read_word(file.data))
