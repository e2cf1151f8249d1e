"""Names set sideways or aslant in an upright table, made to read with it."""

from dataclasses import replace

from vera_retriever.documents.layout.tables.frames import walled_frames
from vera_retriever.documents.layout.tables.rulings import Rulings
from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import Rect, bounds, holds

_MAX_TURNED = 200  # More is a drawing, or a page that is sideways itself.


def stand_up(phrases: list[Phrase], rules: list[Rect]) -> list[Phrase]:
    """A page's phrases, with those names as upright ones that keep their boxes."""
    turned = [phrase for phrase in phrases if phrase.turn in (90, 270) or 270 < phrase.turn < 340]
    if not 0 < len(turned) <= _MAX_TURNED:
        return phrases
    rulings = Rulings.of(rules)
    level = [phrase for phrase in phrases if not phrase.turn]
    names: set[Phrase] = set()
    for frame in walled_frames(rulings):
        inside = [phrase for phrase in turned if holds(frame, phrase.box)]
        if inside and sum(holds(frame, phrase.box) for phrase in level) > len(inside):
            names.update(inside)
    heading = [phrase for phrase in turned if _heads_a_column(phrase, level)]
    for phrase in heading:
        if sum(abs(other.box[3] - phrase.box[3]) < phrase.size for other in heading) > 1:
            names.add(phrase)
    stood: list[Phrase] = []
    for phrase in sorted([_upright(name) for name in turned if name in names], key=lambda name: name.left):
        before = next((other for other in reversed(stood) if _is_next_line(other, phrase, rulings)), None)
        if before:
            in_order = [before, phrase][:: -1 if phrase.turn == 90 else 1]
            before.text = " ".join([part.text for part in in_order])
            before.box, before.right = bounds([before.box, phrase.box]), phrase.right
        else:
            stood.append(phrase)
    return [phrase for phrase in phrases if phrase not in names] + [replace(name, turn=0) for name in stood]


def _upright(phrase: Phrase) -> Phrase:
    left, _, right, bottom = phrase.box
    return replace(
        phrase, left=left, right=left + phrase.size if phrase.turn % 90 else right, baseline=bottom
    )


def _heads_a_column(phrase: Phrase, level: list[Phrase]) -> bool:
    name = _upright(phrase)
    under = [
        other
        for other in level
        if other.left < name.right + name.size
        and name.left - name.size < other.right
        and 0 < other.baseline - name.baseline < 8 * name.size
    ]
    return len(under) > 1 and not any(other.is_prose for other in under[:2])


def _is_next_line(before: Phrase, phrase: Phrase, rulings: Rulings) -> bool:
    beside = before.box[1] < phrase.box[3] and phrase.box[1] < before.box[3]
    walled = rulings.walls_between(before.right - 2, phrase.left + 2, phrase.baseline - 2)
    return beside and phrase.left - before.right < 0.3 * phrase.size and not walled
