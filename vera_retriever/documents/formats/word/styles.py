"""The properties that a paragraph or run has, from its own markup and the styles behind it."""

from typing import TYPE_CHECKING

from vera_retriever.documents.formats.archives import Part, attribute, tag_of

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

Properties = dict[str, str]
OFF = ("0", "false", "off")


def own_properties(node: Element | None) -> Properties:
    """Those in a `pPr` or `rPr`. What a tracked change replaced is nested deeper, and so is left out."""
    found: Properties = {}
    for child in () if node is None else node:
        tag = tag_of(child)
        if tag == "numPr":
            found |= own_properties(child)
        elif tag == "shd":
            is_plain = attribute(child) in ("clear", "nil", None)
            is_white = (attribute(child, "fill") or "auto").upper() in ("AUTO", "FFFFFF")
            found[tag] = "0" if is_plain and is_white else "1"
        else:
            found[tag] = attribute(child) or "1"
    return found


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in OFF


class Styles:
    def __init__(self, document: Part) -> None:
        nodes = [node for part in document.related("styles") for node in part.xml().iterfind("{*}style")]
        self._nodes = {attribute(node, "styleId"): node for node in nodes}
        defaults = (
            n for n in nodes if attribute(n, "default") == "1" and attribute(n, "type") == "paragraph"
        )
        self.default = attribute(next(defaults, None), "styleId")
        self._known: dict[tuple[str | None, str], Properties] = {}

    def of(self, style: str | None, kind: str) -> Properties:
        """A style's `pPr` or `rPr`, with all that it inherits. Not to be changed."""
        if (style, kind) not in self._known:
            self._known[style, kind] = {}  # Styles may be based on each other.
            if style and (node := self._nodes.get(style)) is not None:
                inherited = self.of(attribute(node.find("{*}basedOn")), kind)
                found = inherited | own_properties(node.find("{*}" + kind))
                # Built-in styles have English names in every language.
                name = (attribute(node.find("{*}name")) or "").lower()
                if kind == "pPr" and name[:-1] == "heading " and name[-1] in "123456789":
                    found["outlineLvl"] = str(int(name[-1]) - 1)
                self._known[style, kind] = found | {"name": name}
        return self._known[style, kind]

    def shades(self, table_style: str | None) -> bool:
        """Whether a table's style may colour some of its cells."""
        node = self._nodes.get(table_style) if table_style else None
        return node is not None and any(
            node.find(path) is not None for path in (".//{*}shd", "{*}tblStylePr")
        )
