"""Greedy decoding, with a thinking model's thoughts kept apart from its answer."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from vera_retriever.model.tokens import Context, Head, Segment, chances_of
from vera_retriever.model.vlm import Reading, VisionLanguageModel

END_OF_THOUGHTS = "</think>"
_MARKUP = re.compile(r"</?think>|</?answer>|<\|(begin|end)_of_box\|>")


def decode_greedily(
    model: VisionLanguageModel,
    segments: Sequence[Segment],
    context: Context | None,
    *,
    heads: Sequence[Head] = (),
    masked: Sequence[Head] = (),
) -> Iterator[tuple[int, Reading]]:
    """Each next token with the reading that chose it, up to and including the stop token."""
    while True:
        reading = model.read(segments, context, heads=heads, masked=masked)
        assert reading.logits is not None
        token = int(reading.logits.argmax())
        yield token, reading
        if token in model.stop_tokens or reading.context.position >= model.context_length:
            return
        segments, context = [Segment.in_sequence([token])], reading.context


def _best_chance(reading: Reading) -> float:
    assert reading.logits is not None
    return float(chances_of(reading.logits).max())


class Reply:
    """Iterate for the answer's text as it is written; `thoughts` is set before the first piece."""

    def __init__(
        self,
        model: VisionLanguageModel,
        segments: Sequence[Segment],
        context: Context | None = None,
        *,
        max_tokens: int,
        max_thinking_tokens: int = 1024,
        masked: Sequence[Head] = (),
    ) -> None:
        self.thoughts = ""
        self.truncated = False
        """Set at the end, if the tokens ran out before the model stopped."""
        self.chances: list[tuple[str, float]] = []
        """Each token of the answer so far, and the chance that the model gave it."""
        self._model = model
        self._masked = masked
        self._pieces = self._write(segments, context, max_tokens, max_thinking_tokens)

    def __iter__(self) -> Iterator[str]:
        return self._pieces

    def _write(
        self, segments: Sequence[Segment], context: Context | None, max_tokens: int, max_thinking_tokens: int
    ) -> Iterator[str]:
        if self._model.thinks:
            segments, context = self._think(segments, context, max_thinking_tokens)
        ids, sent, text = [], 0, ""
        for token, reading in islice(
            decode_greedily(self._model, segments, context, masked=self._masked), max_tokens
        ):
            if token in self._model.stop_tokens:
                break
            ids.append(token)
            self.chances.append((self._model.prompter.decode([token]), _best_chance(reading)))
            text = self._without_markup(ids)
            # Hold back what the next token may yet change: half a character, or the start of a tag.
            settled = re.sub(r"\s*(<[^>\s]{0,16}|\ufffd+)$", "", text)
            if len(settled) > sent:
                yield settled[sent:]
                sent = len(settled)
        else:
            self.truncated = True
        if len(text) > sent:
            yield text[sent:]

    def _think(
        self, segments: Sequence[Segment], context: Context | None, limit: int
    ) -> tuple[list[Segment], Context | None]:
        """Think until done or out of tokens. Returns where the answer starts, with the thoughts closed."""
        prompter = self._model.prompter
        ids: list[int] = []
        unread, closing = list(segments), [prompter.plain(END_OF_THOUGHTS)]
        for token, reading in islice(
            decode_greedily(self._model, segments, context, masked=self._masked), limit
        ):
            context, unread = reading.context, []
            if token in self._model.stop_tokens:
                break
            ids.append(token)
            unread = [Segment.in_sequence([token])]
            if END_OF_THOUGHTS in prompter.decode(ids[-8:]):
                closing = []
                break
        self.thoughts = self._without_markup(ids)
        return unread + closing, context

    def _without_markup(self, ids: Sequence[int]) -> str:
        return _MARKUP.sub("", self._model.prompter.decode(ids)).strip()
