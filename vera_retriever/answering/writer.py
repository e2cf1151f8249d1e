"""The index's own vision-language model at work on an answer, from pages, passages or both."""

from collections.abc import Iterator, Sequence

from vera_retriever.answering.base import ChatMessage
from vera_retriever.model.generation import Reply
from vera_retriever.model.prompts import Prompt
from vera_retriever.search.findings import Findings
from vera_retriever.settings import Settings
from vera_retriever.vision.contexts import PageContexts
from vera_retriever.vision.views import PageView


class Writer:
    def __init__(self, settings: Settings, contexts: PageContexts) -> None:
        self._settings = settings
        self._contexts = contexts

    def shown(self, found: Findings) -> list[PageView]:
        """The pages of the search, whose keys and values are kept. If they are too many, the evidence's."""
        pages = found.pages
        cited = pages.visible(dict.fromkeys(next(iter(passage.boxes)) for passage in found.passages))
        keys = pages.visible(dict.fromkeys([*cited[:1], *(found.looked_at or cited)]))
        if len(windows := self._contexts.windows([pages.view(key) for key in keys])) > 1:
            keys = (cited or keys)[: len(windows[0])]
        return [pages.view(key) for key in pages.in_order(keys)]

    def reply(self, views: Sequence[PageView], question: str, passages: Sequence[str]) -> Reply:
        """Answer from one window of pages (or none) and passages of evidence (or none)."""
        context = self._contexts.read(views) if views else None
        prompt = self.prompt(question, passages, context.position if context else 0)
        return Reply(
            self._contexts.encoder.model,
            [prompt.segment],
            context,
            max_tokens=self._settings.max_answer_tokens,
            max_thinking_tokens=self._settings.max_thinking_tokens,
            masked=self._contexts.masked,
        )

    def leaning(self, question: str, passages: Sequence[str]) -> float:
        """The log odds of yes against no, which are all that the model may say."""
        model = self._contexts.encoder.model
        logits = model.read([self.prompt(f"{question} Answer yes or no.", passages, 0).segment]).logits
        assert logits is not None
        yes, no = (
            max(float(logits[model.prompter.plain(f"{space}{word}").ids[0]]) for space in ("", " "))
            for word in ("Yes", "No")
        )
        return yes - no

    def prompt(self, question: str, passages: Sequence[str], used: int) -> Prompt:
        """The prompt with as many of `passages` (best first) as fit after `used` positions of pages."""
        model, settings = self._contexts.encoder.model, self._settings
        thinking = settings.max_thinking_tokens if model.thinks else 0
        room = model.context_length - used - settings.max_answer_tokens - thinking
        passages = list(passages)
        while True:
            prompt = model.prompter.question(question, passages, after_pages=used > 0)
            if len(prompt.segment) <= room or not passages:
                return prompt
            passages = (
                passages[:-1] if len(passages) > 1 else [p[: len(p) // 2] for p in passages if len(p) > 1]
            )

    def chat(self, messages: Sequence[ChatMessage], max_tokens: int | None) -> Iterator[str]:
        encoder = self._contexts.encoder
        encoded = [
            (
                role,
                [
                    part if isinstance(part, str) else encoder.image_features(part.convert("RGB"))
                    for part in parts
                ],
            )
            for role, parts in messages
        ]
        yield from Reply(
            encoder.model,
            encoder.model.prompter.conversation(encoded),
            max_tokens=max_tokens or self._settings.max_answer_tokens,
            max_thinking_tokens=self._settings.max_thinking_tokens,
        )
