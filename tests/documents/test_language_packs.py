import re
import subprocess
from pathlib import Path

import pytest

from tests.documents.making import NOTICE, needs_tesseract, text_pdf
from vera_retriever.documents import ReadOptions, find_sources, read_document
from vera_retriever.errors import DocumentError

pytestmark = needs_tesseract


def read(language):
    document = read_document(find_sources(text_pdf(NOTICE))[0], ReadOptions(None, "always", language))
    return [row.text for row in document.pages[0].rows]


@pytest.mark.slow
@pytest.mark.parametrize("pack", ["Latin", "script/Latin", "eng_2"])
def test_a_pack_of_any_name_is_found(pack, tmp_path, monkeypatch):
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True).stdout
    installed = Path(re.search('"(.*)"', listing)[1])
    (tmp_path / "script").mkdir()
    (tmp_path / f"{pack}.traineddata").symlink_to(installed / "eng.traineddata")
    (tmp_path / "osd.traineddata").symlink_to(installed / "osd.traineddata")
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    assert read(pack) == NOTICE
    with pytest.raises(DocumentError, match="has no Cyrillic language pack") as raised:
        read(f"{pack}+Cyrillic")
    assert "tesseract-ocr-cyrillic" not in str(raised.value)  # No such package exists.
