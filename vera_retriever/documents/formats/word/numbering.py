"""The numbers of clauses and list items, which Word counts as it draws and does not store."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from vera_retriever.documents.formats.archives import Part, attribute
from vera_retriever.documents.formats.numerals import numeral
from vera_retriever.documents.formats.word.styles import Properties, Styles, is_on, own_properties

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

KINDS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}


class Numbering:
    def __init__(self, document: Part, styles: Styles) -> None:
        nodes = [node for part in document.related("numbering") for node in part.xml()]
        schemes = {
            attribute(node, "abstractNumId"): node for node in nodes if node.tag.endswith("}abstractNum")
        }
        lists = {attribute(node, "numId"): node for node in nodes if node.tag.endswith("}num")}
        self._lists: dict[str | None, tuple[str | None, dict[int, Properties]]] = {}
        self._restarts: dict[tuple[str | None, int], int] = {}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        for name, node in lists.items():
            scheme = attribute(node.find("{*}abstractNumId"))
            if scheme in schemes and (style := attribute(schemes[scheme].find("{*}numStyleLink"))):
                scheme = attribute(
                    lists.get(styles.of(style, "pPr").get("numId"), node).find("{*}abstractNumId")
                )
            levels = _levels(schemes.get(scheme)) | _levels(node)
            for start in node.iterfind("{*}lvlOverride/{*}startOverride"):
                self._restarts[name, int(attribute(start.getparent(), "ilvl") or 0)] = int(
                    attribute(start) or 0
                )
            self._lists[name] = scheme, levels

    def next_label(self, paragraph: Properties) -> tuple[str, int]:
        """Count a paragraph. Returns its label, and its depth from 1; or 0 if it is in no list."""
        name = paragraph.get("numId")
        scheme, levels = self._lists.get(name, (None, {}))
        styled = (n for n, level in levels.items() if level.get("pStyle", "") == paragraph.get("pStyle"))
        depth = int(paragraph.get("ilvl", next(styled, 0)))
        if depth not in levels:
            return "", 0
        level, counts = levels[depth], self._counts[scheme]
        for above in range(depth):
            counts.setdefault(above, int(levels.get(above, {}).get("start", 0)))
        following = counts[depth] + 1 if depth in counts else int(level.get("start", 0))
        counts[depth] = self._restarts.pop((name, depth), following)
        for below in [n for n in counts if n > depth and depth < int(levels.get(n, {}).get("lvlRestart", n))]:
            del counts[below]
        if level.get("numFmt") == "bullet":
            return "•", depth + 1

        def number(found: re.Match[str]) -> str:
            of = int(found[1]) - 1
            kind = "decimal" if is_on(level, "isLgl") else levels.get(of, {}).get("numFmt", "")
            return "" if kind == "none" else numeral(counts.get(of, 1), KINDS.get(kind, "1"))

        return re.sub(r"%(\d)", number, level["lvlText"]), depth + 1


def _levels(node: Element | None) -> dict[int, Properties]:
    return {
        int(attribute(level, "ilvl") or 0): own_properties(level)
        | {"lvlText": attribute(level.find("{*}lvlText")) or ""}
        for level in (() if node is None else node.iter("{*}lvl"))
        if 0 <= int(attribute(level, "ilvl") or 0) < 9
    }
