"""What a writer has yet to clear away, kept in the index so that the next writer can finish the job."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from vera_retriever.store.folder import Folder
from vera_retriever.store.records import DocumentRecord

JOURNAL = "pending.json"


@dataclass(frozen=True)
class Journal:
    written: list[str] = field(default_factory=list)
    """Digests of PDFs stored for a commit that may not have happened."""
    removed: list[DocumentRecord] = field(default_factory=list)
    """Deleted, replaced or relabelled documents whose old bytes may still be on disk."""
    stale_indexes: bool = False
    """The search indexes may hold removed words and vectors that compaction will not reach."""
    tidying: bool = False
    """Compaction has begun, and may leave files that no version names."""

    def __bool__(self) -> bool:
        return bool(self.written or self.removed or self.stale_indexes or self.tidying)

    @property
    def erases(self) -> bool:
        return bool(self.removed or self.stale_indexes)

    @classmethod
    def load(cls, folder: Folder) -> Self:
        """A journal that cannot be read is taken to have said the worst."""
        if (data := folder.read(JOURNAL)) is None:
            return cls()
        try:
            saved = json.loads(data)
            return cls(**saved | {"removed": [DocumentRecord(**record) for record in saved["removed"]]})
        except ValueError, TypeError, KeyError:
            return cls(written=list(folder.digests()), stale_indexes=True, tidying=True)

    def save(self, folder: Folder) -> None:
        if self:
            folder.write(JOURNAL, json.dumps(asdict(self)).encode())
        else:
            folder.remove(JOURNAL)
