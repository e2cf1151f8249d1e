"""Pages through the vision tower, each once."""

import threading
from functools import cached_property
from hashlib import sha256

from cachetools import LRUCache, cachedmethod
from PIL.Image import Image

from vera_retriever.documents import render_page
from vera_retriever.model.cache import FeatureCache
from vera_retriever.model.loading import load_model
from vera_retriever.model.tokens import Segment
from vera_retriever.model.vlm import VisionLanguageModel
from vera_retriever.progress import Progress
from vera_retriever.settings import MEGABYTE, Settings
from vera_retriever.vision.views import PageView

FEATURE_FORMAT = 2
"""Raised whenever drawing or encoding a page changes, so that older cache entries go unused."""


class PageEncoder:
    def __init__(self, settings: Settings, disk: FeatureCache, progress: Progress) -> None:
        self.settings = settings
        self.progress = progress
        self._disk = disk
        self._memory: LRUCache = LRUCache(
            settings.memory_cache_mb * MEGABYTE // 8, lambda page: page.features.nbytes
        )
        self._lock = threading.Lock()

    @cached_property
    def model(self) -> VisionLanguageModel:
        settings = self.settings
        self.progress("Loading the model", 0, 1)
        return load_model(
            settings.model, settings.device, settings.dtype, settings.model_options, self.progress
        )

    @cachedmethod(lambda self: self._memory, lambda _, view: view.key, lambda self: self._lock)
    def features(self, view: PageView) -> Segment:
        """From memory, from disk, or else newly encoded."""
        key = self.cache_key(view)
        if (page := self._disk.get(view.digest, key)) is None:
            page = self.encode(view)
            if view.stored:
                self._disk.put(view.digest, key, page)
        return page

    def encode(self, view: PageView) -> Segment:
        return self.model.encode(render_page(view.pdf(), view.page.number, self.size(view)))

    def cache_key(self, view: PageView) -> str:
        """Tells the page's features from the others of its document."""
        return f"{FEATURE_FORMAT} {self.model.identity} {view.page.number} {self.size(view)}"

    @cachedmethod(
        lambda self: self._memory,
        lambda _, image: (sha256(image.tobytes()).digest(), image.size),
        lambda self: self._lock,
    )
    def image_features(self, image: Image) -> Segment:
        """For a picture that belongs to no document, so nothing of it is written to disk."""
        return self.model.encode(
            image.resize(self.model.family.image_size(*image.size, self.settings.resolution))
        )

    def size(self, view: PageView) -> tuple[int, int]:
        """In pixels."""
        return self.model.family.image_size(view.page.width, view.page.height, self.settings.resolution)

    def clear(self) -> None:
        with self._lock:
            self._memory.clear()
