"""What every document of a run shares: models, stored results, and the names under which those are stored."""

from collections.abc import Callable, Collection
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vera_retriever.documents import ReadOptions
from vera_retriever.evaluation.records import Records
from vera_retriever.evaluation.remembered import Memory, RememberedModels
from vera_retriever.heads.needle import find_ocr_heads
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.profiles import find_profile
from vera_retriever.model.tokens import Head
from vera_retriever.models import Models
from vera_retriever.progress import Progress, silent
from vera_retriever.ranking.ranker import SHIPPED
from vera_retriever.settings import Settings
from vera_retriever.vision.contexts import PageContexts

_WITHOUT_EFFECT = {"ranker", "heads", "disk_cache_mb", "memory_cache_mb", "storage_options", "model_options"}
_version = cache(version)


class Experiment:
    def __init__(
        self,
        folder: Path,
        *,
        answers: bool = False,
        redo: Collection[str] = (),
        ocr_language: str = "eng",
        progress: Progress = silent,
    ) -> None:
        """`redo` names the methods whose stored results are not to be used, or holds "all"."""
        self.ocr_language = ReadOptions(ocr_language=ocr_language).ocr_language
        self.answers = answers
        self.progress = progress
        self._records = Records(folder / "records.jsonl")
        self.folder = folder
        self._memory = Memory(folder / "vectors.db")
        self._redo = redo
        self._models_by_settings: dict[str, Models] = {}
        self._contexts: dict[str, PageContexts] = {}
        self._checkpoints: dict[str, Checkpoint] = {}

    def remember(self, name: str, depends_on: Any, make: Callable[[], Any]) -> Any:
        key = _version("vera-retriever"), self.ocr_language, name, depends_on
        return self._records.remember(key, make, redo=name in self._redo or "all" in self._redo)

    def read_options(self, settings: Settings) -> ReadOptions:
        return ReadOptions(ocr_language=self.ocr_language, density=settings.density)

    def models(self, settings: Settings) -> Models:
        if (name := repr(dict(settings))) not in self._models_by_settings:
            seeing = repr(
                [settings.model, settings.device, settings.dtype, settings.resolution, settings.model_options]
            )
            # Methods that see pages alike share their keys and values, and so read a document once.
            own = PageContexts(Models(settings).encoder, every_layer=self.answers)
            self._models_by_settings[name] = Models(settings, contexts=self._contexts.setdefault(seeing, own))
        return self._models_by_settings[name]

    def indexing_models(self, settings: Settings) -> Models:
        """These embed a text once, whichever index or peer it is for."""
        models = RememberedModels(settings, self._memory)
        models.progress = self.progress
        return models

    def ocr_heads(self, settings: Settings) -> list[Head]:
        models = self.models(settings)
        ranked = self.remember(
            "ocr-heads", self.identity(settings), lambda: find_ocr_heads(models, self.progress)
        )
        return [(layer, head) for layer, head in ranked[: settings.top_heads]]

    def identity(self, settings: Settings, with_heads: bool = False) -> list[Any]:
        """All that the vision-language model's results depend on. Loads no weights."""
        if (name := str(settings.model)) not in self._checkpoints:
            self._checkpoints[name] = Checkpoint.find(name, settings.model_options)
        checkpoint = self._checkpoints[name]
        heads: Any = None
        if with_heads and not isinstance(heads := settings.heads, list):
            profile = find_profile(checkpoint, heads)
            heads = profile.heads, profile.question_heads, _digest(repr(profile.probes).encode())
        loading = sorted(
            (key, repr(value)) for key, value in settings.model_options.items() if key != "token"
        )
        return [
            checkpoint.revision,
            loading,
            heads,
            _digest((settings.ranker or SHIPPED).read_bytes()),
            settings.model_dump(mode="json", exclude=_WITHOUT_EFFECT),
        ]


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()
