"""The pictures, text boxes, charts and diagrams of Word and Excel files."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from vera_retriever.documents.formats.archives import Part, attribute, tag_of
from vera_retriever.documents.formats.excel.number_formats import as_shown
from vera_retriever.documents.formats.images import as_picture
from vera_retriever.documents.typeset.grids import Entry, as_table
from vera_retriever.documents.typeset.manuscript import Block, Paragraph, Picture, one_line, prose

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_POINTS_PER_EMU = 1.5 / 12_700  # Half as large again, since a typeset page is wider than a letter.


def drawn(node: Element, part: Part, text_box: Callable[[Element], list[Block]] | None) -> list[Block]:
    """What a drawing shows. `text_box` reads Word's. A workbook's charts give only their titles."""
    tag = tag_of(node)
    if _is_hidden(node):
        return []
    if tag == "AlternateContent":
        return next(filter(None, (drawn(choice, part, text_box) for choice in node)), [])
    if tag == "txbxContent" and text_box:
        return text_box(node)
    if tag == "txBody":
        return prose(_words(node))
    if tag in ("blip", "imagedata"):
        return [_picture(node, part)]
    if tag == "chart" and (chart := part.linked(attribute(node, "id"))):
        return list(_chart(chart.xml(), with_numbers=text_box is not None))
    if tag == "relIds" and (diagram := part.linked(attribute(node, "dm"))):
        return prose(_words(diagram.xml()))
    return [block for child in node for block in drawn(child, part, text_box)]


def _is_hidden(node: Element) -> bool:
    names = (child for child in node if tag_of(child) in ("docPr", "cNvPr") or tag_of(child).startswith("nv"))
    hidden = any(found.get("hidden") in ("1", "true") for name in names for found in name.iter())
    return hidden or "visibility:hidden" in node.get("style", "").replace(" ", "")


def _words(node: Element) -> str:
    return "\n".join(
        "".join(piece.text or " " for piece in line.iter("{*}t", "{*}br")) for line in node.iter("{*}p")
    )


def _picture(node: Element, part: Part) -> Picture:
    image = part.linked(attribute(node, "embed") or attribute(node, "id"))
    description, width = "", 0.0
    for outer in node.iterancestors("{*}pic", "{*}inline", "{*}anchor", "{*}shape"):
        named = next(outer.iter("{*}docPr", "{*}cNvPr"), outer)
        description = description or one_line(named.get("descr") or named.get("alt") or "")
        size = next((found for found in outer.iter("{*}extent", "{*}ext") if found.get("cx")), None)
        width = width or float(attribute(size, "cx") or 0) * _POINTS_PER_EMU
    cut = node.getparent().find("{*}srcRect")
    shares = (attribute(cut, side) or "0" for side in "ltrb")
    crop = tuple(float(share[:-1]) / 100 if "%" in share else float(share) / 100_000 for share in shares)
    if (key := (image and image.name, width, crop)) not in part.pictures:
        part.pictures[key] = as_picture(image.read() if image else None, "", max(width, 0), crop)
    return part.pictures[key]._replace(description=description)


def _chart(chart: Element, with_numbers: bool) -> Iterator[Block]:
    titles = (_words(title) or title.findtext(".//{*}v") or "" for title in chart.iter("{*}title"))
    yield Paragraph(f"Chart: {'; '.join(filter(None, map(one_line, titles)))}".rstrip(": "))
    series = chart.findall(".//{*}plotArea/*/{*}ser") if with_numbers else []
    header = []
    rows: dict[tuple[int, str], list[Entry]] = {}
    for column, one in enumerate(series, 1):
        header.append(Entry(column, one_line(one.findtext("{*}tx//{*}v") or "") or f"Series {column}"))
        labels = _points(one, "cat", "xVal")
        for index, value in _points(one, "val", "yVal").items():
            label = labels.get(index) or str(index + 1)
            rows.setdefault((index, label), [Entry(0, label)]).append(Entry(column, value))
    if rows:
        yield as_table([header, *(rows[key] for key in sorted(rows))], headers=1)


def _points(series: Element, *tags: str) -> dict[int, str]:
    from openpyxl.styles.numbers import is_date_format
    from openpyxl.utils.datetime import from_excel

    points: dict[int, str] = {}
    for source in (found for tag in tags for found in series.iterfind("{*}" + tag)):
        code = source.findtext(".//{*}formatCode")
        for point in source.iter("{*}pt"):
            text = point.findtext("{*}v") or ""
            if code:
                with suppress(ValueError, OverflowError):  # Such as "#N/A".
                    text = as_shown(from_excel(float(text)) if is_date_format(code) else float(text), code)
            index = int(point.get("idx", 0))
            points[index] = one_line(f"{text} {points.get(index, '')}")
    return points
