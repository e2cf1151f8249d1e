"""The manifest of files with faults that other readers' users reported, which lies beside the checkout."""

import json

import pytest

from tests.conftest import SHARED
from tests.documents.making import read
from vera_retriever.errors import DocumentError

MANIFEST = SHARED / "reported/manifest.json"
ENTRIES = json.loads(MANIFEST.read_text(encoding="utf-8")) if MANIFEST.exists() else []


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_manifest(entry):
    path = MANIFEST.with_name(entry["file"])
    if entry.get("may_refuse"):
        with pytest.raises(DocumentError, match=f"{path.name}: it is a .*(?i:{path.stem})"):
            read(path)
        return
    rows = [(page.number, row.text) for page in read(path).pages for row in page.rows]
    for wanted in entry["expect"]:
        assert any(number == wanted["page"] and wanted["text"] in text for number, text in rows), wanted
    assert not [text for _, text in rows for absent in entry["absent"] if absent in text]
