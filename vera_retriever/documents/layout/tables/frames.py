"""Tables that their rules mark out, found before the page is cut into columns that theirs could pass for."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from vera_retriever.documents.layout.lines import Line, join_lines
from vera_retriever.documents.layout.tables.rulings import REACH, Rule, Rulings
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Rect, cluster, holds

_MAX_CELL_LENGTH = 1000  # Characters. More prose is a column of a page with a frame around it.
_MAX_RULES = 600  # More is a drawing.


def find_framed(phrases: list[Phrase], rulings: Rulings) -> Iterator[list[Line]]:
    """`phrases` go down the page."""
    if len(rulings.floors) + len(rulings.walls) > _MAX_RULES:
        return
    frames = walled_frames(rulings)
    loose = [phrase for phrase in phrases if not any(_holds(frame, phrase) for frame in frames)]
    taken: set[Phrase] = set()
    for frame in frames:
        inside = [phrase for phrase in phrases if _holds(frame, phrase) and phrase not in taken]
        if all(phrase.is_number for phrase in inside) or _has_labels_outside(inside, loose):
            continue
        lines = _grown(join_lines(inside), frame, [p for p in loose if p not in taken])
        if _is_divided(lines) and not _holds_columns_of_prose(inside, rulings.within(frame)):
            taken.update(phrase for line in lines for phrase in line.phrases)
            yield lines
    for stack in _stacks(rulings.floors):
        for lines in _between_floors(stack, [phrase for phrase in phrases if phrase not in taken]):
            taken.update(phrase for line in lines for phrase in line.phrases)
            yield lines


def walled_frames(rulings: Rulings) -> list[Rect]:
    """The bounds of each set of rules that meet, if a wall divides it."""
    if not rulings.walls or len(rulings.floors) + len(rulings.walls) > _MAX_RULES:
        return []
    rects = [(left, y, right, y) for y, left, right in rulings.floors]
    rects += [(x, top, x, bottom) for x, top, bottom in rulings.walls]
    frames = []
    for left, top, right, bottom in cluster(rects, REACH):
        floors, walls = rulings.within((left - 1, top - 1, right + 1, bottom + 1))
        if len(floors) > 1 and any(left + 8 < wall.at < right - 8 for wall in walls):
            frames.append((left - 1, top - 1, right + 1, bottom + 1))
    return frames


def _holds(frame: Rect, phrase: Phrase) -> bool:
    return holds(frame, (phrase.left, phrase.top, phrase.right, phrase.bottom))


def _has_labels_outside(inside: list[Phrase], loose: list[Phrase]) -> bool:
    """Whether the frame is around only some columns of a table."""
    levels = {round(phrase.baseline) for phrase in inside}
    beside = {round(p.baseline) for p in loose if not (p.is_prose and (p.wraps_to or p.wraps_from))}
    return 2 * len(levels & beside) > len(levels)


def _grown(lines: list[Line], frame: Rect, loose: list[Phrase]) -> list[Line]:
    """With the rows that go on outside the rules, as when only the header or only the body is boxed."""
    left, top, right, bottom = frame
    near = [phrase for phrase in loose if phrase.left < right and left < phrase.right]
    above = join_lines([phrase for phrase in near if phrase.baseline < top])
    below = join_lines([phrase for phrase in near if phrase.baseline > bottom])
    grown: list[list[Line]] = [[], []]
    for side, others, edge in zip(grown, (above[::-1], below), (top, bottom), strict=True):
        for line in others:
            fits = left - line.size < line.left and line.right < right + line.size
            is_wide = line.has_cells and line.right - line.left > (right - left) / 2
            starts_row = is_wide and (len(line.phrases) > 2 or not (line.main.is_prose or side))
            if not (fits and starts_row and abs(line.baseline - edge) < 2.2 * line.size):
                break
            side.append(line)
            edge = line.baseline
    return grown[0][::-1] + lines + grown[1]


def _is_divided(lines: list[Line]) -> bool:
    return sum(len(line.phrases) > 1 for line in lines) > 1


def _holds_columns_of_prose(phrases: list[Phrase], rulings: Rulings) -> bool:
    lengths: dict[tuple[float, float], int] = defaultdict(int)
    for phrase in phrases:
        if phrase.wraps_to and phrase.is_prose and not phrase.text.isupper():
            x, y = (phrase.left + phrase.right) / 2, phrase.baseline - 0.3 * phrase.size
            top = max((f.at for f in rulings.floors_between(-1e9, y) if f.start <= x <= f.end), default=0)
            lengths[top, max(rulings.walls_between(-1e9, x, y), default=0)] += len(phrase.text)
    is_long = max(lengths.values(), default=0) > _MAX_CELL_LENGTH
    return is_long or (len({floor.at for floor in rulings.floors}) < 3 and bool(lengths))


def _stacks(floors: list[Rule]) -> Iterator[list[Rule]]:
    """Floors of one length, one over another."""
    stacks = defaultdict(list)
    for floor in floors:
        stacks[round(floor.start / 6), round(floor.end / 6)].append(floor)
    return (stack for stack in stacks.values() if len(stack) > 2 and stack[0].end - stack[0].start > 100)


def _between_floors(stack: list[Rule], phrases: list[Phrase]) -> Iterator[list[Line]]:
    """Tables of words with a ruled header. Tables of numbers need no rules to be found."""
    left, right = stack[0].start, stack[0].end
    within = [phrase for phrase in phrases if phrase.left < right and left < phrase.right]
    bands = [
        join_lines([p for p in within if a.at < p.baseline - 0.3 * p.size < b.at]) for a, b in pairwise(stack)
    ]
    table: list[list[Line]] = []
    for band in [*filter(None, bands), []]:
        if table and _is_under(table[0], band, left, right):
            table.append(band)
            continue
        lines = [line for own in table for line in own]
        if len(table) > 1 and _is_divided(lines[len(table[0]) :]) and _is_of_words(lines):
            yield lines
        is_header = 0 < len(band) < 4 and any(line.has_cells for line in band)
        is_short = all(len(phrase.text) < 40 for line in band for phrase in line.phrases)
        table = [band] if is_header and is_short else []


def _is_under(header: list[Line], band: list[Line], left: float, right: float) -> bool:
    """Whether the lines between two floors keep to the columns of a header."""
    if not band or any(line.left < left - line.size or line.right > right + line.size for line in band):
        return False
    names = max(header, key=lambda line: len(line.phrases)).phrases
    if any(
        p.left < a.right and b.left < p.right
        for line in band
        for p in line.phrases
        for a, b in pairwise(names)
    ):
        return False
    labels = [line.phrases[0] for line in band if line.left < names[0].right]
    flowing = sum(
        len(label.text) for label in labels if label.is_prose and label.wraps_from and label.wraps_to
    )
    return flowing < 200 and (len(band) == 1 or any(len(line.phrases) > 1 for line in band))


def _is_of_words(lines: list[Line]) -> bool:
    return 4 * sum(line.phrases[-1].is_number for line in lines) < len(lines)
