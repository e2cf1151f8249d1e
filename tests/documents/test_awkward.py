"""The manifest of awkward files that lies beside the checkout."""

import json
import re
import unicodedata

import pytest

from tests.conftest import SHARED
from tests.documents.making import needs_tesseract, read
from vera_retriever.errors import DocumentError

MANIFEST = SHARED / "awkward/manifest.json"
ENTRIES = json.loads(MANIFEST.read_text(encoding="utf-8")) if MANIFEST.exists() else []
ROW_COUNTS = {"blank-page.pdf": 0, "fake-bold.pdf": 2}


def plain(text):
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@pytest.mark.slow
@needs_tesseract
@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_manifest(entry):
    path = MANIFEST.with_name(entry["file"])
    if "error" in entry:
        cause = re.match(r"\w+", entry["error"])[0]
        with pytest.raises(DocumentError, match=f"{path.name}: .*{cause}"):
            read(path)
        return
    document = read(path, password=entry.get("password"), ocr_language=entry.get("ocr_language", "eng"))
    rows = [(page.number, plain(row.text)) for page in document.pages for row in page.rows]
    for wanted in entry["expect"]:
        assert any(number == wanted["page"] and plain(wanted["text"]) in text for number, text in rows), (
            wanted
        )
    assert not [text for _, text in rows for absent in entry["absent"] if plain(absent) in text]
    assert len(rows) == ROW_COUNTS.get(entry["file"], len(rows))
