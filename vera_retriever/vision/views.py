"""A page as the model is shown it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from vera_retriever.pages import Page


@dataclass(frozen=True)
class PageView:
    """A page and the way to draw it. `pdf` is called only when the page has to be encoded."""

    digest: str
    page: Page
    pdf: Callable[[], bytes] = field(compare=False, repr=False)
    stored: bool = True
    """False for a page of no index: nothing of it is written to disk, where no delete would reach it."""

    @classmethod
    def of(cls, pdf: bytes, pages: Sequence[Page]) -> list[PageView]:
        digest = sha256(pdf).hexdigest()
        return [cls(digest, page, lambda: pdf) for page in pages]

    @property
    def key(self) -> tuple[str, int]:
        return self.digest, self.page.number
