"""The models that some settings name. Each waits to be loaded until it is used."""

from functools import cached_property
from typing import TYPE_CHECKING

from vera_retriever.model.cache import FeatureCache
from vera_retriever.progress import Progress, silent
from vera_retriever.settings import MEGABYTE, Settings, cache_folder

if TYPE_CHECKING:
    from vera_retriever.model.reader import Reader
    from vera_retriever.model.text import CrossEncoder, Embedder
    from vera_retriever.vision.contexts import PageContexts
    from vera_retriever.vision.encoder import PageEncoder
    from vera_retriever.vision.heads import HeadReader


class Models:
    def __init__(
        self,
        settings: Settings,
        progress: Progress = silent,
        contexts: PageContexts | None = None,
    ) -> None:
        """`contexts` are another's, whose work on pages is then shared."""
        self.settings = settings
        self.progress = progress
        self.disk_cache = FeatureCache(cache_folder(), settings.disk_cache_mb * MEGABYTE)
        self._contexts = contexts

    @property
    def embedder(self) -> Embedder:
        from vera_retriever.model.text import load_embedder

        return load_embedder(self.settings.embedder, self.settings.device, self.settings.dtype, self.progress)

    @property
    def cross_encoder(self) -> CrossEncoder:
        from vera_retriever.model.text import load_cross_encoder

        return load_cross_encoder(
            self.settings.cross_encoder, self.settings.device, self.settings.dtype, self.progress
        )

    @property
    def reader(self) -> Reader:
        from vera_retriever.model.reader import load_reader

        return load_reader(str(self.settings.reader), self.progress)

    @property
    def encoder(self) -> PageEncoder:
        return self.contexts.encoder

    @property
    def contexts(self) -> PageContexts:
        if self._contexts is None:
            from vera_retriever.vision.contexts import PageContexts
            from vera_retriever.vision.encoder import PageEncoder

            encoder = PageEncoder(self.settings, self.disk_cache, lambda *step: self.progress(*step))
            self._contexts = PageContexts(encoder)
        return self._contexts

    @cached_property
    def heads(self) -> HeadReader:
        from vera_retriever.vision.heads import HeadReader

        return HeadReader(self.settings, self.contexts)

    def forget(self, digest: str) -> None:
        """Erase what was made of a document's pages."""
        self.disk_cache.forget(digest)
        if self._contexts is not None:
            self._contexts.clear()
            self._contexts.encoder.clear()
