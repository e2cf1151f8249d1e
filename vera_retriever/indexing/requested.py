"""The reading options that a caller named. For the others, a document keeps what it was read with."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from vera_retriever.documents import ReadOptions
from vera_retriever.indexing.entries import fingerprint
from vera_retriever.store import DocumentRecord


@dataclass(frozen=True)
class Requested:
    """`ReadOptions`, with None for each that was not named."""

    password: str | None = field(default=None, repr=False)
    ocr: str | None = None
    ocr_language: str | None = None
    density: float | None = None

    def __post_init__(self) -> None:
        self.options()  # Refuses a bad value.

    def options(self, stored: DocumentRecord | None = None) -> ReadOptions:
        """How to read the file that `stored` came from, or a new one."""
        kept = {} if stored is None else {name: getattr(stored, name) for name in _KEPT}
        named = {name: value for name, value in vars(self).items() if value is not None}
        return ReadOptions(**{name: value for name, value in kept.items() if value} | named)

    def unchanged(self, stored: DocumentRecord, content_hash: str) -> ReadOptions | None:
        """The options under which `stored` is already the reading of this content, if there are any."""
        for options in self.possible(stored):
            if stored.fingerprint in fingerprints(content_hash, options):
                return options
        return None

    def possible(self, stored: DocumentRecord) -> Iterator[ReadOptions]:
        """Format 1 kept `ocr` only within the fingerprint, so each value is tried unless one is named."""
        yield (options := self.options(stored))
        if self.ocr is None:
            yield from (replace(options, ocr=ocr) for ocr in ("auto", "always", "never"))


_KEPT = ("ocr", "ocr_language", "density")


def fingerprints(content_hash: str, options: ReadOptions) -> list[str]:
    """Whether content is typeset shows only once it is read."""
    return [
        fingerprint(content_hash, options, *kind) for kind in ((True, False), (True, True), (False, True))
    ]
