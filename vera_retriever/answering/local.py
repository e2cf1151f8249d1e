"""The index's own vision-language model answers, from the pages and the evidence."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from vera_retriever.answering.answer import NOT_FOUND, Citation
from vera_retriever.answering.base import ChatMessage, Draft, Pieces, Task
from vera_retriever.answering.checking import Checker
from vera_retriever.answering.history import History, whole_question
from vera_retriever.model.generation import Reply
from vera_retriever.model.prompts import Prompt
from vera_retriever.search.findings import Findings
from vera_retriever.settings import Settings
from vera_retriever.vision.contexts import PageContexts
from vera_retriever.vision.views import PageView

LEAST_SCORE = 0.05


class LocalAnswerer:
    reads_pages = True

    def __init__(self, settings: Settings, contexts: PageContexts) -> None:
        self._settings = settings
        self._contexts = contexts

    def whole_question(self, question: str, history: History) -> str:
        return whole_question(question, history)

    def parts(self, question: str) -> list[str]:
        return []

    def answer(self, task: Task, draft: Draft) -> Pieces:
        question, found = task.question, task.found
        return self._checked(self.reply(self.shown(found), question, found.quoted), question, found, draft)

    def _checked(self, reply: Reply, question: str, found: Findings, draft: Draft) -> Pieces:
        text = "".join(takewhile(lambda _: not draft.abandoned.is_set(), reply))
        if draft.abandoned.is_set():
            return
        draft.thoughts = reply.thoughts
        citations = Checker(question, found.evidence).cite_all(text)
        if citations and all(citation.supported for citation in citations):
            draft.citations, draft.truncated = citations, reply.truncated
            yield text
        elif found.evidence and found.evidence[0].score >= LEAST_SCORE:
            best = found.evidence[0]
            draft.citations, draft.verbatim = [Citation(best.text, best, True, best.boxes)], True
            yield best.text
        else:
            draft.found = False
            yield NOT_FOUND

    def shown(self, found: Findings) -> list[PageView]:
        """The pages of the search, whose keys and values are kept. If they are too many, the evidence's."""
        pages = found.pages
        cited = pages.visible(dict.fromkeys(next(iter(passage.boxes)) for passage in found.passages))
        keys = pages.visible(dict.fromkeys([*cited[:1], *found.looked_at]))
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
