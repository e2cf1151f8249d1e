"""The CSS that applies to each element of a page on a wide screen, from the page's own style sheets."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from PIL import ImageColor

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_READ = re.compile(
    r"display|visibility|opacity|color|background(-color|-image)?|font(-size|-weight)?|white-space|position"
    r"|text-(indent|decoration(-line)?)|vertical-align|(margin-)?(left|top)|(max-)?(width|height)|overflow(-[xy])?"
    r"|clip(-path)?|list-style(-type)?|mso-hide"
)
_OTHER_MEDIA = re.compile(r"^(?!.*(screen|all)).*(print|speech)|max-(device-)?width|dark|\bnot\b|width\s*<")
_LENGTH = re.compile(r"(-?(?:\d+\.?\d*|\.\d+))(r?em|%)?")
_FAR = -999  # In pixels: off the screen.
_WHITE = (255, 255, 255)

Style = dict[str, str]


class Styles:
    def __init__(self, page: LexborHTMLParser) -> None:
        import tinycss2
        from selectolax.lexbor import SelectolaxError

        rules = [
            rule
            for sheet in page.css("style")
            if _is_for_screen(sheet.attributes.get("media") or "")
            for rule in _rules(tinycss2.parse_stylesheet(sheet.text(), True, True))
        ]
        self._matched: dict[int, list[tuple[str, str, bool]]] = defaultdict(list)
        for _, selector, declarations in sorted(rules, key=lambda rule: rule[0]):
            with suppress(SelectolaxError):  # A browser too ignores a selector that it does not know.
                for node in page.css(selector):
                    self._matched[node.mem_id] += declarations

    def of(self, node: LexborNode, inline: str | None) -> Style:
        declarations = [*self._matched.get(node.mem_id, ()), *_declarations(inline or "")]
        return {name: value for name, value, _ in sorted(declarations, key=lambda found: found[2])}


def _is_for_screen(media: str) -> bool:
    return any(not _OTHER_MEDIA.search(query[:200]) for query in media.lower().split(","))


def _rules(nodes: Iterable[Any]) -> Iterator[tuple[tuple[int, ...], str, list[tuple[str, str, bool]]]]:
    """Each selector with its specificity and declarations."""
    import tinycss2

    for node in nodes:
        if (
            node.type == "at-rule"
            and node.content
            and node.lower_at_keyword in ("media", "layer", "supports")
        ):
            if _is_for_screen(tinycss2.serialize(node.prelude)):
                yield from _rules(tinycss2.parse_rule_list(node.content, True, True))
        elif node.type == "qualified-rule" and (
            declarations := _declarations(tinycss2.serialize(node.content))
        ):
            for is_comma, group in groupby(node.prelude, key=lambda token: token == ","):
                tokens = list(group)
                ids = sum(token.type == "hash" for token in tokens)
                classes = sum(token in (".", ":") or token.type == "[] block" for token in tokens)
                names = sum(token.type == "ident" for token in tokens)
                if not is_comma and (selector := tinycss2.serialize(tokens).strip()):
                    yield (ids, classes, names), selector, declarations


@lru_cache(maxsize=5000)
def _declarations(css: str) -> list[tuple[str, str, bool]]:
    import tinycss2

    return [
        (found.lower_name, tinycss2.serialize(found.value).strip().lower()[:200], found.important)
        for found in tinycss2.parse_blocks_contents(css, skip_comments=True)
        if found.type == "declaration" and _READ.fullmatch(found.lower_name)
    ]


def _pixels(style: Style, name: str, otherwise: float = 16) -> float:
    found = _LENGTH.match(style.get(name, ""))
    return float(found[1]) * (16 if found[2] in ("em", "rem") else 1) if found else otherwise


def is_removed(style: Style) -> bool:
    """Whether neither the element nor anything in it is seen."""
    if not style:
        return False
    is_clipped = any(
        style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y")
    )
    is_placed = style.get("position") in ("absolute", "fixed")
    return (
        style.get("display") == "none"
        or style.get("mso-hide") == "all"
        or _pixels(style, "opacity") == 0
        or any(_pixels(style, name) <= _FAR for name in ("text-indent", "margin-left", "margin-top"))
        or ("position" in style and min(_pixels(style, "left"), _pixels(style, "top")) <= _FAR)
        or (
            is_clipped and any(_pixels(style, n) <= 1 for n in ("width", "height", "max-width", "max-height"))
        )
        or (is_placed and bool(re.fullmatch(r"rect\(([01](px)?[, ]*){4}\)", style.get("clip", ""))))
        or style.get("clip-path") in ("inset(50%)", "inset(100%)")
    )


class Look(NamedTuple):
    """What an element passes on to those inside it."""

    visible: bool = True
    legible: bool = True
    bold: bool = False
    raised: bool = False
    struck: bool = False
    keeps_lines: bool = False
    ink: tuple[int, ...] | None = (0, 0, 0)
    paper: tuple[int, ...] | None = _WHITE
    """None where it is not known."""

    @property
    def is_seen(self) -> bool:
        return (
            self.visible and self.legible and self.ink != () and (self.ink is None or self.ink != self.paper)
        )

    def within(self, style: Style) -> Look:
        if not style:
            return self
        new: dict[str, Any] = {}
        if style.get("visibility", "inherit") != "inherit":
            new["visible"] = style["visibility"] not in ("hidden", "collapse")
        if "font-size" in style:
            new["legible"] = _pixels(style, "font-size") > 1
        if weight := style.get("font-weight") or style.get("font"):
            new["bold"] = bool(re.search(r"bold|\b[6-9]00\b", weight))
        if style.get("vertical-align") == "super":
            new["raised"] = True
        if "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", ""):
            new["struck"] = True
        if "white-space" in style:
            new["keeps_lines"] = style["white-space"].startswith(("pre", "break"))
        if "color" in style:
            new["ink"] = _colour(style["color"])
        if style.get("position") in ("absolute", "fixed"):
            new["paper"] = None  # It may lie over anything.
        for name in ("background", "background-color", "background-image"):
            if name in style and style[name] != "none" and (paper := _colour(style[name])) != ():
                new["paper"] = paper
        return self._replace(**new)


def _colour(value: str) -> tuple[int, ...] | None:
    """Red, green and blue; empty if transparent."""
    if value == "transparent" or re.fullmatch(r"(rgb|hsl)a\(.*, *0(\.0*)?\)", value):
        return ()
    try:
        colour = ImageColor.getrgb(value)
    except ValueError:
        return None
    return colour if len(colour) == 3 else None
