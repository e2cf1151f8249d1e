"""A web page as a browser shows it with no network. Scripts are not run."""

import base64
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from vera_retriever.documents.formats.base import File, Format
from vera_retriever.documents.formats.images import as_picture
from vera_retriever.documents.formats.numerals import numeral
from vera_retriever.documents.formats.runs import Run, looks_like_heading, spelt
from vera_retriever.documents.formats.text import TEXT, decode_text
from vera_retriever.documents.formats.web.styles import Look, Style, Styles, is_removed
from vera_retriever.documents.options import Unreadable, check_cell_count
from vera_retriever.documents.typeset.grids import Compartment, tabulate
from vera_retriever.documents.typeset.manuscript import Block, Manuscript, Picture, one_line, prose

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_SUFFIXES = frozenset({".html", ".htm", ".xhtml"})
_UNSHOWN = set(
    """del head title script style template noscript noembed noframes iframe object canvas audio video
    datalist rp rt desc metadata defs symbol annotation annotation-xml xml ix:header ix:hidden""".split()
)
_BLOCKS = set(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section summary
    table text textarea ul""".split()
)
_DEFAULTS: dict[str, Style] = {
    **{tag: {"font-weight": "bold"} for tag in ("b", "strong")},
    **{tag: {"text-decoration": "line-through"} for tag in ("s", "strike")},
    **{tag: {"white-space": "pre"} for tag in ("pre", "textarea")},
    "sup": {"vertical-align": "super"},
}
_LIST_KINDS = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_KINDS |= {"none": "none", "lower-roman": "i", "upper-roman": "I"}
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|div|span|a)\b([^<>]*)/>")


def read_page(file: File) -> Manuscript:
    from selectolax.lexbor import LexborHTMLParser

    text = decode_text(file.data, exact=False)
    if file.suffix == ".xhtml" or text.startswith("<?xml"):
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    page = LexborHTMLParser(text)
    # A linked style sheet is not fetched, and may put any colour behind the text.
    look = Look(paper=None) if page.css_first("link[rel~=stylesheet]") or "@import" in text else Look()
    try:
        blocks = _Flow(Styles(page), top=True).read(page.root, look)
    except RecursionError:
        raise Unreadable("its tables or styles are nested too deeply") from None
    return Manuscript(blocks, _title(page))


def _title(page: LexborHTMLParser) -> str:
    title = page.css_first("head > title")
    return one_line(title.text()) if title else ""


def _number(text: str | None, otherwise: int) -> int:
    found = re.match(r"\s*(-?\d{1,9})", text or "")
    return int(found[1]) if found else otherwise


class _Open(NamedTuple):
    """An element that is being read."""

    children: Iterator[LexborNode]
    look: Look
    is_block: bool = False
    is_item: bool = False
    level: int = 0
    kind: str = ""
    depth: int = 0


class _Flow:
    """Reads the page or one cell. Without recursion, since old pages leave thousands of tags unclosed."""

    def __init__(self, styles: Styles, top: bool) -> None:
        self._styles, self._top = styles, top
        self._blocks: list[Block] = []
        self._pictures: list[Block] = []
        self._runs: list[Run] = []
        self._label, self._level = "", 0
        self._counts: dict[int, int] = {}

    def read(self, root: LexborNode | None, look: Look) -> list[Block]:
        stack = [_Open(iter([root] if root else []), look, is_block=True)]
        while stack:
            outer = stack[-1]
            if (node := next(outer.children, None)) is None:
                if stack.pop().is_block:
                    self._end_paragraph(outer)
                if outer.is_item:
                    self._label = ""
            elif node.is_text_node:
                self._write(node.text_content or "", outer.look)
            elif node.is_element_node and (inner := self._enter(node, outer)):
                stack.append(inner)
        return self._blocks

    def _write(self, text: str, look: Look) -> None:
        if look.is_seen:
            text = text if look.keeps_lines else text.replace("\n", " ")
            self._runs.append(Run(text, look.bold, look.raised, look.struck))

    def _end_paragraph(self, within: _Open) -> None:
        if text := spelt(self._runs).strip():
            level = within.level
            self._level = level or self._level
            if not level and self._top and not within.depth and looks_like_heading(self._runs):
                level = self._level + 1
            self._blocks += prose(f"{self._label} {text}", level, within.depth)
            self._label = ""
        self._blocks += self._pictures
        self._runs, self._pictures = [], []

    def _style(self, node: LexborNode) -> Style | None:
        """None if the element is not shown."""
        tag, given = node.tag or "", node.attributes
        if tag in _UNSHOWN or given.get("hidden", "until-found") != "until-found":
            return None
        if tag == "dialog" and "open" not in given:
            return None
        old = {
            "color": given.get("color"),
            "background-color": given.get("bgcolor") or given.get("background"),
        }
        if tag == "body":
            old["color"] = given.get("text")
        style = _DEFAULTS.get(tag, {}) | {name: value.lower() for name, value in old.items() if value}
        style |= self._styles.of(node, given.get("style"))
        return None if is_removed(style) else style

    def _enter(self, node: LexborNode, outer: _Open) -> _Open | None:
        if (style := self._style(node)) is None:
            return None
        tag, look = node.tag or "", outer.look.within(style)
        display = style.get("display", "block" if tag in _BLOCKS else "inline")
        is_block = not display.startswith(("inline", "contents", "table-cell"))
        if is_block or tag == "table":
            self._end_paragraph(outer)
        elif display != "inline" or tag in ("button", "label", "tspan") or _follows_link(node):
            self._runs.append(Run(" "))
        inner = outer._replace(
            children=node.iter(include_text=True), look=look, is_block=is_block, is_item=False
        )
        if tag == "table":
            self._blocks += self._table(node, look)
        elif tag == "br":
            self._runs.append(Run("\n"))
        elif tag == "img":
            self._pictures += _picture(node) if look.visible else []
        elif tag in ("input", "select"):
            self._write(f" {_form_value(node)} ", look)
        elif re.fullmatch("h[1-6]", tag):
            return inner._replace(level=int(tag[1]))
        elif tag in ("ol", "ul", "menu"):
            kind = style.get("list-style-type") or style.get("list-style") or ""
            kind = _LIST_KINDS.get(kind) or node.attributes.get("type") or "1"
            self._counts[outer.depth + 1] = _number(node.attributes.get("start"), 1) - 1
            return inner._replace(depth=outer.depth + 1, kind=kind if tag == "ol" else "")
        elif tag == "li":
            count = _number(node.attributes.get("value"), self._counts.get(outer.depth, 0) + 1)
            self._counts[outer.depth] = count
            self._label = f"{numeral(count, outer.kind)}." if outer.kind else "•"
            if outer.kind == "none":
                self._label = ""
            return inner._replace(is_block=True, is_item=True)
        else:
            return inner
        return None

    def _shown(self, node: LexborNode, look: Look, *tags: str) -> Iterator[tuple[LexborNode, Look]]:
        for child in node.iter():
            if child.tag in tags and (style := self._style(child)) is not None:
                yield child, look.within(style)

    def _table(self, table: LexborNode, look: Look) -> list[Block]:
        captions = [
            block
            for caption, _ in self._shown(table, look, "caption")
            for block in _Flow(self._styles, top=False).read(caption, look)
        ]
        groups = sorted(
            self._shown(table, look, "thead", "tbody", "tfoot"), key=lambda g: g[0].tag == "tfoot"
        )
        rows: list[list[Compartment]] = []
        headers = count = 0
        for group, group_look in groups:
            hanging: dict[int, tuple[Compartment, int]] = {}  # By column, with the last row that it covers.
            for row, row_look in self._shown(group, group_look, "tr"):
                hanging = {column: found for column, found in hanging.items() if found[1] >= len(rows)}
                cells = [cell._replace(repeated=True) for cell, _ in hanging.values()]
                column, names_columns = 0, True
                for node, _ in self._shown(row, row_look, "td", "th"):
                    while column in hanging:
                        column += hanging[column][0].columns
                    columns = max(_number(node.attributes.get("colspan"), 1), 1)
                    cells.append(
                        Compartment(column, _Flow(self._styles, top=False).read(node, row_look), columns)
                    )
                    if (height := _number(node.attributes.get("rowspan"), 1)) != 1:
                        hanging[column] = cells[-1], len(rows) + (height or 65_534) - 1
                    names_columns &= node.tag == "th" or not cells[-1].blocks
                    column += columns
                headers += headers == len(rows) and (names_columns or group.tag == "thead")
                rows.append(sorted(cells, key=lambda cell: cell.column))
                check_cell_count(count := count + len(cells))
        return captions + tabulate(rows, headers, table.attributes.get("role") in ("presentation", "none"))


def _follows_link(node: LexborNode) -> bool:
    """The links of a menu are set apart by a style sheet that may not be at hand."""
    return node.tag == "a" and node.prev is not None and node.prev.tag == "a"


def _picture(node: LexborNode) -> list[Picture]:
    given = node.attributes
    width = _number(given.get("width"), 0)
    if 0 < min(width or 99, _number(given.get("height"), 99)) < 20 and "%" not in (given.get("width") or ""):
        return []  # A spacer, a counter or an icon.
    kind, _, content = (given.get("src") or "").strip().partition(";base64,")
    try:
        data = base64.b64decode(content + "==") if kind.startswith("data:") else None
    except ValueError:
        data = None
    return [as_picture(data, one_line(given.get("alt") or ""))]


def _form_value(node: LexborNode) -> str:
    given = node.attributes
    if node.tag == "select":
        chosen = node.css_first("option[selected]") or node.css_first("option")
        return chosen.text() if chosen else ""
    kind = (given.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return {"checkbox": "☐☑", "radio": "○◉"}[kind]["checked" in given]
    return "" if kind in ("hidden", "password") else given.get("value") or ""


def _is_page(file: File) -> bool:
    """Programs export pages as ".xls" and ".doc" too. A text file is shown as it is written."""
    if file.suffix in TEXT.suffixes or not TEXT.recognises(file):
        return False
    start = file.data[:2000].replace(b"\0", b"").lstrip(b"\xff\xfe\xef\xbb\xbf \t\r\n").lower()
    is_export = file.suffix in (".xls", ".doc") and start.startswith(b"<") and b"<?mso-app" not in start
    is_whole = re.match(rb"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html)", start, re.S)
    return file.suffix in _SUFFIXES or is_export or bool(is_whole)


WEB_PAGE = Format(_SUFFIXES, _is_page, read_page)
