"""Each method's answer to a question about one document."""

import time
from collections.abc import Sequence
from functools import cached_property

from vera_retriever.answering.asking import ask
from vera_retriever.answering.writer import Writer
from vera_retriever.evaluation.experiment import Experiment
from vera_retriever.evaluation.measures import AnswerOutcome, Retrieved
from vera_retriever.evaluation.methods import ComparedMethod
from vera_retriever.evaluation.prepared import PreparedDocument
from vera_retriever.heads.score import random_heads
from vera_retriever.model.generation import Reply
from vera_retriever.model.tokens import Context, Head
from vera_retriever.search.request import check_request
from vera_retriever.vision.contexts import PageContexts
from vera_retriever.vision.views import PageView


def answer_identity(experiment: Experiment, method: ComparedMethod) -> list[object]:
    """All that a method's answer depends on, beside the document, question and evidence."""
    with_heads = method.uses_profile or method.options.mask == "ver"
    return [experiment.identity(method.settings, with_heads), method.options.model_dump(exclude={"draws"})]


class MethodAnswerer:
    def __init__(
        self, experiment: Experiment, prepared: PreparedDocument, method: ComparedMethod, draw: int
    ) -> None:
        self._experiment, self._prepared, self._method, self._draw = experiment, prepared, method, draw
        self._identity = [answer_identity(experiment, method), prepared.material.digest, draw]
        self._models = experiment.models(method.settings)

    def answer(self, question: str, passages: Sequence[Retrieved]) -> AnswerOutcome:
        chosen = passages[: self._method.passages_for_answer]
        depends_on = ["answer", self._identity, question, chosen]
        return AnswerOutcome(
            *self._experiment.remember(self._method.name, depends_on, lambda: self._answer(question, chosen))
        )

    def _answer(self, question: str, passages: Sequence[Retrieved]) -> AnswerOutcome:
        method = self._method
        if method.name == "text":
            return self._from_text(question)
        if method.name != "fused":
            return self._from_pages(self._shown(passages), question, [passage.text for passage in passages])
        request = check_request(question, method.passages_for_answer)
        if method.options.checked:
            start = time.perf_counter()
            answer = ask(request, None, self._prepared.store, self._models).finish()
            return AnswerOutcome(answer.text if answer.found else "", 0, 0, time.perf_counter() - start)
        with self._prepared.find(request, method.settings, answering=True) as found:
            return self._from_pages(self._writer.shown(found), question, found.quoted)

    def _shown(self, passages: Sequence[Retrieved]) -> Sequence[PageView]:
        """Every page if they fit; otherwise the evidence's pages or, with no evidence, the first."""
        views = self._prepared.views
        first, *others = self._models.contexts.windows(views)
        cited = list(dict.fromkeys(passage.page for passage in passages))[: len(first)]
        return [view for view in views if view.page.number in cited] if others and cited else first

    def _from_pages(self, views: Sequence[PageView], question: str, texts: Sequence[str]) -> AnswerOutcome:
        texts = texts if self._method.options.evidence else []
        context = self._contexts.read(views) if views else Context()
        start = time.perf_counter()
        text = "".join(self._writer.reply(views, question, texts))
        seconds = time.perf_counter() - start
        bare, full = (
            len(self._writer.prompt(question, given, context.position).segment) for given in ([], texts)
        )
        return AnswerOutcome(text, len(context) + full, full - bare, seconds)

    def _from_text(self, question: str) -> AnswerOutcome:
        """The document as tokens and no pages, cut at the end if it is too long."""
        model, settings = self._models.encoder.model, self._method.settings
        prompter = model.prompter
        room = model.context_length - settings.max_answer_tokens - model.thinks * settings.max_thinking_tokens
        room -= 2 * len(prompter.question(question, after_pages=False).segment)
        text = prompter.decode(prompter.plain(self._prepared.text).ids[: max(room, 0)].tolist())
        prompt = prompter.question(question, [text], after_pages=False).segment
        start = time.perf_counter()
        written = Reply(
            model,
            [prompt],
            max_tokens=settings.max_answer_tokens,
            max_thinking_tokens=settings.max_thinking_tokens,
            masked=self._masked,
        )
        return AnswerOutcome("".join(written), len(prompt), 0, time.perf_counter() - start)

    @cached_property
    def _masked(self) -> list[Head]:
        settings, model = self._method.settings, self._models.encoder.model
        match self._method.options.mask:
            case "ver":
                return self._models.heads.at_moment
            case "ocr":
                return self._experiment.ocr_heads(settings)
            case "random":
                shape = model.layers, model.heads_per_layer
                return random_heads(*shape, settings.top_heads, self._draw, self._prepared.material.digest)
        return []

    @cached_property
    def _contexts(self) -> PageContexts:
        return (
            PageContexts(self._models.encoder, masked=self._masked) if self._masked else self._models.contexts
        )

    @property
    def _writer(self) -> Writer:
        return Writer(self._method.settings, self._contexts)
