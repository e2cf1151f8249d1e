"""Conversations as token segments, through the model's own chat template."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tokenizers import Encoding, Tokenizer

from vera_retriever.errors import UsageError
from vera_retriever.model.tokens import Segment

Message = tuple[str, Sequence[str | Segment]]
"""A role and its parts: text, or encoded images."""

INSTRUCTION = "Answer the question from the document."
BREVITY = "Give a very brief answer."


@dataclass(frozen=True)
class Prompt:
    """What follows the pages in the user's turn, up to the model's first word."""

    segment: Segment
    question: slice
    """The question's own tokens."""
    passages: tuple[slice, ...]
    """The tokens of each passage of evidence."""


class Prompter:
    def __init__(
        self,
        tokenizer: Tokenizer,
        template: Callable[[list[dict[str, Any]]], str],
        placeholder: str,
        plain_turns: bool,
    ) -> None:
        """`template` writes a chat up to the model's first word."""
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        self._template = template
        self._plain_turns = plain_turns
        self._placeholder = placeholder
        added = (token.content for token in tokenizer.get_added_tokens_decoder().values())
        reserved = (token for token in added if token.startswith(("<", "[")))
        self._reserved = re.compile("|".join(map(re.escape, reserved)))
        marker = "\ue000"
        page = Segment.in_sequence([])
        opening, after = self._render([("user", [page, marker])]).split(placeholder)
        self.opening = self.plain(opening)
        """What comes before the first page."""
        self._frame_after_pages = after.split(marker)
        self._frame_alone = self._render([("user", [marker])]).split(marker)

    @property
    def opens_thoughts(self) -> bool:
        return self._frame_alone[1].rstrip().endswith("<think>")

    def question(self, question: str, passages: Sequence[str] = (), *, after_pages: bool = True) -> Prompt:
        """Ask `question`, with `passages` as evidence. Without pages the prompt is a whole conversation."""
        text, closing = self._frame_after_pages if after_pages else self._frame_alone
        text += INSTRUCTION + ("\nEvidence:\n" if passages else "\n")
        spans = []
        for label, part in [*(("", passage) for passage in passages), ("Question: ", question)]:
            start = len(text) + len(label)
            text += label + self._as_text(part) + "\n"
            spans.append((start, len(text) - 1))
        encoding = self._tokenize(text + BREVITY + closing)
        starts, ends = zip(*encoding.offsets, strict=True)
        tokens = [slice(bisect_right(ends, start), bisect_left(starts, end)) for start, end in spans]
        return Prompt(Segment.in_sequence(encoding.ids), tokens[-1], tuple(tokens[:-1]))

    def conversation(self, messages: Sequence[Message]) -> list[Segment]:
        images = [part for _, parts in messages for part in parts if isinstance(part, Segment)]
        first, *rest = self._render(messages).split(self._placeholder)
        segments = [self.plain(first)]
        for image, text in zip(images, rest, strict=True):
            segments += [image, self.plain(text)]
        return segments

    def plain(self, text: str) -> Segment:
        """The tokens of `text`, in which the model's control tokens keep their meaning."""
        return Segment.in_sequence(self._tokenize(text).ids)

    def quoted(self, text: str) -> Segment:
        """The tokens of `text`, none of which is a control token."""
        return self.plain(self._as_text(text))

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(list(map(int, ids)), skip_special_tokens=False)

    def _as_text(self, text: str) -> str:
        """Break up anything that would be read as a control token, such as `<image>`."""
        return self._reserved.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    def _render(self, messages: Sequence[Message]) -> str:
        def content(parts: Sequence[str | Segment]) -> Iterator[dict[str, str]]:
            for is_text, run in groupby(parts, key=lambda part: isinstance(part, str)):
                if is_text:
                    yield {"type": "text", "text": self._as_text("\n".join(map(str, run)))}
                else:
                    yield from ({"type": "image"} for _ in run)

        chat: list[dict[str, Any]] = []
        for role, parts in messages:
            if role != "user" and any(isinstance(part, Segment) for part in parts):
                raise UsageError(f"Only the user's messages may hold images, not the {role}'s.")
            items = list(content(parts or [""]))
            plain = self._plain_turns and role != "user"
            chat.append({"role": role, "content": items[0]["text"] if plain else items})
        return self._template(chat)

    def _tokenize(self, text: str) -> Encoding:
        return self._tokenizer.encode(text, add_special_tokens=False)
