"""A data set's documents in one index."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vera_retriever.documents import READER_VERSION, ReadOptions, read_all_pictures, read_document
from vera_retriever.evaluation.questions import Material
from vera_retriever.indexing.entries import as_read, to_entries
from vera_retriever.models import Models
from vera_retriever.store import DocumentRecord, Store, document_id


class Corpus:
    def __init__(
        self,
        folder: Path,
        materials: Sequence[Material],
        models: Models,
        options: ReadOptions,
        neutral: bool = False,
    ) -> None:
        """Adds what `folder` lacks. With `neutral`, the files' names say nothing about them."""
        self.store = Store(folder, embedder=models.settings.embedder)
        self.ids = {material: document_id(f"{material.name} {material.digest}") for material in materials}
        names = {
            m: f"document-{id_[:6]}" if neutral or not m.is_pdf else m.name for m, id_ in self.ids.items()
        }
        with self.store.read() as snapshot:
            stored = {record.id: record for record in snapshot.documents()}
        if stale := stored.keys() - self.ids.values():
            self.store.delete_many(stale)
        entries = []
        for done, (material, id_) in enumerate(self.ids.items(), 1):
            if id_ not in stored or stored[id_].reader < READER_VERSION:
                models.progress("Indexing the documents", done, len(self.ids))
                document = read_document(material.source, options)
                document = read_all_pictures(document, options.ocr_language, models.progress)
                record = DocumentRecord(id_, names[material], 0, {}, "")
                entries += to_entries([(as_read(record, document, options), document)], models)
            if entries and (len(entries) == 50 or done == len(self.ids)):
                self.store.write(entries)
                entries = []
        renamed = [(stored[id_], names[m]) for m, id_ in self.ids.items() if id_ in stored]
        if relabelled := [replace(record, source=name) for record, name in renamed if record.source != name]:
            self.store.write([], relabelled)
        self.store.finish()
        self._names = names

    def only(self, material: Material) -> dict[str, str]:
        """The filter that leaves just this document."""
        return {"source": self._names[material]}
