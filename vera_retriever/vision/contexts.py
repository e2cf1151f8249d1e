"""Sets of pages through the decoder, kept so that any number of questions can resume from them."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress

from cachetools import LRUCache

from vera_retriever.errors import UsageError
from vera_retriever.model.tokens import Context, Head
from vera_retriever.settings import MEGABYTE
from vera_retriever.vision.encoder import PageEncoder
from vera_retriever.vision.views import PageView

LONGEST_WINDOW = 32_768
"""Tokens of pages in one pass, even where the model takes more: the keys and values must fit in memory."""


class PageContexts:
    def __init__(
        self, encoder: PageEncoder, *, masked: Sequence[Head] = (), every_layer: bool = False
    ) -> None:
        """`masked` heads leave no trace in later layers. `every_layer` prepares for answers too."""
        self.encoder = encoder
        self.masked = masked
        self._every_layer = every_layer
        room = encoder.settings.memory_cache_mb * MEGABYTE * 7 // 8
        self._kept: LRUCache = LRUCache(room, lambda context: context.nbytes)
        self._lock = threading.Lock()

    def windows(self, views: Sequence[PageView]) -> list[Sequence[PageView]]:
        """`views` in runs of about equal length that each fit the model, with room to ask and answer."""
        if not views:
            return []
        encoder = self.encoder
        largest = encoder.features(max(views, key=lambda view: math.prod(encoder.size(view))))
        tokens = max(len(largest), largest.extent)  # A blank cell that was left out keeps its position.
        room = min(encoder.model.context_length * 3 // 4, LONGEST_WINDOW)
        if tokens > room:
            raise UsageError(
                f"A page takes {tokens} tokens and the model has room for {room}. Lower the resolution."
            )
        count = -(-len(views) // (room // tokens))
        return [views[len(views) * n // count : len(views) * (n + 1) // count] for n in range(count)]

    def read(self, views: Sequence[PageView], depth: int | None = None) -> Context:
        """The keys and values of one window of pages, to at least `depth` layers (None: all of them)."""
        model, key = self.encoder.model, tuple(view.key for view in views)
        depth = model.layers if depth is None or self._every_layer else depth
        with self._lock:
            context = self._kept.get(key)
        if context is not None and len(context.keys) >= depth:
            return context
        pages = []
        for done, view in enumerate(views):
            self.encoder.progress("Looking at pages", done, len(views))
            pages.append(self.encoder.features(view))
        context = model.read_pages(pages, depth, self.masked)
        with self._lock, suppress(ValueError):  # One that is larger than the whole cache is not kept.
            self._kept[key] = context
        return context

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
