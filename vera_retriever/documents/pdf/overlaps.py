"""Mending what the order of drawing does to text: repeats, patches, and columns of single glyphs."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Nearby, Rect, bounds, touches, upright
from vera_retriever.text.scripts import TAKES_NO_SPACE


def overlapping(phrases: list[Phrase]) -> Iterator[tuple[Phrase, Phrase]]:
    """Pairs of phrases that lie across each other."""
    ranked = sorted(phrases, key=attrgetter("turn", "baseline", "left"))
    for index, phrase in enumerate(ranked, 1):
        inset = min(0.3 * phrase.size, (phrase.right - phrase.left) / 3)
        left, right, limit = phrase.left + inset, phrase.right - inset, phrase.baseline + 0.7 * phrase.size
        for other in ranked[index : index + 40]:
            if other.baseline > limit or other.turn != phrase.turn:
                break
            if other.left < right and other.right > left:
                yield phrase, other
    for watermark in [phrase for phrase in phrases if phrase.turn % 90 and phrase.size > 20][:20]:
        yield from (
            (phrase, watermark)
            for phrase in phrases
            if not phrase.turn % 90 and touches(phrase.box, watermark.box)
        )


class Patch(NamedTuple):
    """Something opaque with old text under it and new text on top, whose ink would vouch for the old."""

    rect: Rect
    under: str
    over: str
    """The text of the blocks drawn before and after it, without spaces."""

    def hides(self, text: str, rect: Rect) -> bool:
        text = "".join(text.split())
        return touches(self.rect, rect) and text in self.under and text not in self.over


def find_patches(pairs: list[tuple[Phrase, Phrase]], drawn: list[tuple]) -> list[Patch]:
    """`drawn` is PyMuPDF's blocks of text, images and paths, in the order they are drawn."""
    clashes = [pair for pair in pairs if pair[0].text != pair[1].text][:200]
    texts = [(index, block) for index, block in enumerate(drawn) if block[6] == 0]
    clashes_at = Nearby(clashes, lambda pair: pair[0].box)
    texts_at = Nearby(texts, lambda text: text[1][:4])
    patches = []
    for index, (*edges, description, _, kind) in enumerate(drawn):
        rect = edges[0], edges[1], edges[2], edges[3]
        is_box = kind == 3 and all(fact in description for fact in ("filled", "alpha: 255", "is-rect: true"))
        if not (is_box or kind == 1) or rect[3] - rect[1] < 4:
            continue
        for first, second in clashes_at(rect):
            # An image may be transparent, so it is believed only where two lines are set in one place.
            if (first.turn != second.turn and not is_box) or not touches(rect, first.box, -2):
                continue
            if not touches(rect, second.box, -2):
                continue
            near = [(place, "".join(text[4].split())) for place, text in texts_at(rect)]
            under = "".join(text for place, text in near if place < index)
            over = "".join(text for place, text in near if place > index)
            if under and over:
                patches.append(Patch(rect if is_box else _shared(rect, first.box, second.box), under, over))
    return patches


def _shared(*rects: Rect) -> Rect:
    x0, y0, x1, y1 = zip(*rects, strict=True)
    return max(x0), max(y0), min(x1), min(y1)


def without_repeats(phrases: list[Phrase], pairs: list[tuple[Phrase, Phrase]]) -> list[Phrase]:
    """Each phrase once, where it was drawn again to look bold or to cast a shadow."""
    pairs = [pair for pair in pairs if pair[0].turn == pair[1].turn]
    repeats = set()
    for pair in pairs:
        shorter, longer = sorted(pair, key=lambda phrase: len(phrase.text))
        reach = 0.25 * longer.size
        if abs(shorter.baseline - longer.baseline) > reach or shorter in repeats or longer in repeats:
            continue
        if (
            shorter.text in longer.text
            and longer.left - reach < shorter.left < shorter.right < longer.right + reach
        ):
            repeats.add(shorter)
            longer.bold = longer.bold or shorter.text == longer.text
    # Where each glyph is repeated, MuPDF starts a new line at every repeat: "Wa", "as", "sh".
    for pair in pairs:
        first, second = sorted(pair, key=attrgetter("left"))
        shared = first.text[-1] == second.text[0] and first.right - second.left < 1.1 * first.size
        if shared and len(second.text) > 1 and first.shares_line(second) and not repeats.intersection(pair):
            second.text, second.left = second.text[1:], first.right
    return [phrase for phrase in phrases if phrase not in repeats]


def join_vertical(phrases: list[Phrase]) -> list[Phrase]:
    """Chinese or Japanese set downwards one glyph at a time, as lines that run down the page."""
    runs: list[list[Phrase]] = []
    for phrase in phrases:
        if len(phrase.text) == 1 and runs and _stands_under(phrase, runs[-1][-1]):
            runs[-1].append(phrase)
        else:
            runs.append([phrase])
    heads = {round(run[0].baseline) for run in runs if len(run) > 1 and _is_unspaced(run)}
    if not heads:
        return phrases
    joined = []
    for run in runs:
        # A column of one glyph starts level with the others.
        is_column = len(run) > 1 or (len(run[0].text) == 1 and round(run[0].baseline) in heads)
        if is_column and _is_unspaced(run):
            box = bounds(phrase.box for phrase in run)
            left, _, right, bottom = upright(box, 90)
            size = run[0].size
            joined.append(
                Phrase("".join(p.text for p in run), box, left, right, bottom - 0.2 * size, size, 90)
            )
        else:
            joined += run
    return joined


def _is_unspaced(run: list[Phrase]) -> bool:
    return 2 * sum(bool(TAKES_NO_SPACE.match(phrase.text)) for phrase in run) > len(run)


def _stands_under(phrase: Phrase, above: Phrase) -> bool:
    if len(above.text) != 1 or phrase.turn != above.turn:
        return False
    down, aside = phrase.baseline - above.baseline, phrase.left - above.left
    if phrase.turn == 90:  # A font in vertical mode.
        down, aside = aside, down
    return phrase.turn in (0, 90) and abs(aside) < 0.7 * above.size and 0.3 < down / above.size < 1.45
