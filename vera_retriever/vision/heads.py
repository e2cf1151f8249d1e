"""Where the heads look: on pages, or on passages read as tokens."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.families import check_family
from vera_retriever.model.probe import EntropyTrigger, Probe, probe
from vera_retriever.model.profiles import HeadProfile, check_heads, find_profile
from vera_retriever.model.tokens import Head
from vera_retriever.model.vlm import LAST_TOKEN, VisionLanguageModel, depth_of
from vera_retriever.settings import Settings
from vera_retriever.units.patches import PatchWeights
from vera_retriever.vision.contexts import PageContexts
from vera_retriever.vision.views import PageView

FAINT = 0.004
"""Of a head's attention. One that gives the texts less is looking elsewhere, and its choice is noise."""


def probe_features(kind: str, attention: np.ndarray) -> np.ndarray:
    """From (..., units) attention, the logarithm of each unit's, less the mean over units."""
    total, count = attention.sum(axis=-1, keepdims=True), attention.shape[-1]
    logs = np.log(attention + (FAINT if kind == "tokens" else 0.01 * total / count + 1e-12))
    return logs - logs.mean(axis=-1, keepdims=True)


class HeadReader:
    def __init__(
        self, settings: Settings, contexts: PageContexts, probes: Mapping[str, np.ndarray] | None = None
    ) -> None:
        """`probes` stand in for those of the head profile."""
        self._probes = {} if probes is None else probes
        self._settings = settings
        self._contexts = contexts

    def check(self) -> None:
        """Refuse an unsupported model or an unfit profile, without loading any weights."""
        check_family(self._checkpoint.name, self._checkpoint.model_type)
        if not isinstance(self._settings.heads, list):
            self._profile  # noqa: B018

    @cached_property
    def at_moment(self) -> list[Head]:
        """The heads that are read at the retrieval token."""
        return self._chosen(lambda profile: profile.heads)

    @cached_property
    def at_question(self) -> list[Head]:
        """The heads that are read at the question's tokens."""
        return self._chosen(lambda profile: profile.question_heads or profile.heads)

    @property
    def trigger(self) -> EntropyTrigger | None:
        settings = self._settings
        wanted = self._model.thinks if settings.entropy_trigger is None else settings.entropy_trigger
        return EntropyTrigger(settings.entropy_threshold, settings.max_thinking_tokens) if wanted else None

    def probe(
        self, views: Sequence[PageView], question: str, heads: Sequence[Head], *, answering: bool = False
    ) -> list[Probe]:
        """The attention of `heads` on each page. `answering` keeps every layer, for the second pass."""
        probes = []
        windows = self._contexts.windows(views)
        whole = self.trigger is not None or (answering and len(windows) == 1)
        for window in windows:
            context = self._contexts.read(window, None if whole else depth_of(heads))
            seen = probe(self._model, context, question, heads, self.trigger)
            ends = np.cumsum([len(self._patches(view)) for view in window])[:-1]
            by_page = zip(np.split(seen.at_moment, ends, 1), np.split(seen.at_question, ends, 1), strict=True)
            probes += [Probe(at_moment, at_question, seen.step) for at_moment, at_question in by_page]
        return probes

    def attend(
        self, views: Sequence[PageView], question: str, *, answering: bool = False
    ) -> list[PatchWeights]:
        """The paper's attention on each page: the top heads averaged at the retrieval token."""
        probes = self.probe(views, question, self.at_moment, answering=answering)
        return [self.weigh(view, seen.at_moment) for view, seen in zip(views, probes, strict=True)]

    def weigh(self, view: PageView, attention: np.ndarray) -> PatchWeights:
        """Average (heads, patches) attention on a page."""
        return PatchWeights(self._patches(view), attention.mean(axis=0))

    def heat(self, view: PageView, question: str) -> PatchWeights:
        return self.weigh(view, self.probe([view], question, self.at_question)[0].at_question)

    def judge_texts(self, texts: Sequence[str], question: str) -> np.ndarray:
        """The probe's logit for each of `texts` being the evidence among them."""
        heads, weights = self._probe("tokens")
        return np.tensordot(
            weights, probe_features("tokens", self.read_texts(texts, question, heads))[: len(weights)], 2
        )

    def judge_patches(self, shares: np.ndarray) -> np.ndarray:
        """The same, from the (2, heads, units) attention of `read_pages` that falls on each unit."""
        return np.tensordot(self._probe("patches")[1], probe_features("patches", shares), 2)

    def read_pages(
        self, views: Sequence[PageView], question: str, heads: Sequence[Head] = ()
    ) -> list[PatchWeights]:
        """Each page's (2, heads, patches), from the last token and the question. By default, the probe's."""
        probes = self.probe(views, question, heads or self._probe("patches")[0])
        return [
            PatchWeights(self._patches(v), np.stack([p.at_moment, p.at_question]))
            for v, p in zip(views, probes, strict=True)
        ]

    def read_texts(self, texts: Sequence[str], question: str, heads: Sequence[Head]) -> np.ndarray:
        """(4, heads, texts): attention on texts read as tokens.

        It is from the last token, from the question, from the question's end, and from just before it.
        """
        prompt = self._model.prompter.question(question, texts, after_pages=False)
        asked = prompt.question
        before = slice(prompt.passages[-1].stop, asked.start)
        readers = LAST_TOKEN, asked, slice(asked.stop - 1, asked.stop), before
        seen = self._model.read([prompt.segment], depth=depth_of(heads), heads=heads, readers=readers)
        return np.stack([seen.attention[..., tokens].sum(axis=-1) for tokens in prompt.passages], axis=-1)

    @property
    def _model(self) -> VisionLanguageModel:
        return self._contexts.encoder.model

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return Checkpoint.find(self._settings.model, self._settings.model_options)

    @cached_property
    def _profile(self) -> HeadProfile:
        assert not isinstance(self._settings.heads, list)
        return find_profile(self._checkpoint, self._settings.heads)

    def _probe(self, kind: str) -> tuple[list[Head], np.ndarray]:
        """The heads that count, and their (readers, heads) weights."""
        probes = {**({} if isinstance(self._settings.heads, list) else self._profile.probes), **self._probes}
        if kind in probes:
            weights = np.array(probes[kind])
            layers, heads = np.nonzero(weights.any(axis=0))
            return list(zip(layers.tolist(), heads.tolist(), strict=True)), weights[:, layers, heads]
        both = sorted({*self.at_moment, *self.at_question})
        return both, np.array(
            [[(head in own) / len(own) / 2 for head in both] for own in (self.at_moment, self.at_question)]
        )

    def _chosen(self, ranking: Callable[[HeadProfile], list[Head]]) -> list[Head]:
        given = self._settings.heads
        heads = given if isinstance(given, list) else ranking(self._profile)[: self._settings.top_heads]
        check_heads(heads, self._model.layers, self._model.heads_per_layer)
        return heads

    def _patches(self, view: PageView) -> np.ndarray:
        return self._contexts.encoder.features(view).boxes
