"""What the released version stored opens whole. `released/make.py` made the archive."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from tests.store.made_up import stored_files
from vera_retriever import VERAIndex
from vera_retriever.model.profiles import HeadProfile
from vera_retriever.store import Store

SUED = "The harbour board was sued over a mining lease."


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("released") / "a645cfc.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.model
def test_an_index_opens_whole_and_can_be_changed(stored):
    index = VERAIndex(stored / "index.vera", create=False, attention=False)
    harbour, timetable = index.documents()
    assert [record.to_dict() for record in (harbour, timetable)] == [
        {"id": "eee02976ccf508ab", "source": "harbour.pdf", "pages": 2,
         "metadata": {"year": 2024, "tags": ["cargo", "Größe"]}},
        {"id": "0b174ee5c13a6731", "source": "timetable", "pages": 1, "metadata": {"year": 2025}},
    ]  # fmt: skip
    with index.store.read() as snapshot:
        pages = snapshot.pages(harbour.id)
    assert [(page.label, page.text) for page in pages] == [
        ("i", SUED),
        ("ii", "Cargo 2023 2024\nTimber 310 355\nSalt 120 98"),
    ]
    assert {row.kind for row in pages[1].rows} == {"table"}

    (sued,) = index.search("Who was sued?", k=1)
    assert (sued.text, sued.page_label) == (SUED, "i")
    assert sued.boxes == [pytest.approx([0.121, 0.108, 0.528, 0.122], abs=0.005)]
    paper = np.asarray(sued.page_image().convert("L"))
    ys, xs = np.nonzero(paper < 128)
    ink = np.array([xs.min(), ys.min(), xs.max(), ys.max()]) / (paper.shape[::-1] * 2)
    assert ink == pytest.approx(sued.boxes[0], abs=0.01)
    (ferry,) = index.search("When does the ferry leave?", where={"year": 2025})
    assert (ferry.text, ferry.span) == ("The night ferry leaves at 23:40.", (0, 32))

    assert index.add_text("The night ferry leaves at 22:10.", source="timetable").metadata == {"year": 2025}
    index.add_text("Dogs travel free.", source="pets")
    index.delete(harbour.id)
    assert [record.source for record in index.documents()] == ["pets", "timetable"]
    assert "22:10" in index.search("When does the ferry leave?")[0].text
    assert not any(b"harbour" in data or b"23:40" in data for data in stored_files(stored).values())


def test_its_full_text_index_gains_the_stop_words_whether_or_not_it_can_be_written(stored):
    def by_words():
        with Store(folder, embedder=None).read() as snapshot:
            found = [snapshot.search(word, np.ones(384, np.float32), 1)[0] for word in ("sued", "mining")]
        assert all(hit.text == SUED and hit.lexical > 0 for hit in found)
        return found

    folder = stored / "index.vera"
    before = stored_files(folder)
    with FileLock(folder / "locks/writer"):
        unmended = by_words()
    assert stored_files(folder) == before
    assert by_words() == unmended
    mended = stored_files(folder)
    assert by_words() == unmended and stored_files(folder) == mended != before


def test_a_head_profile_opens_whole(stored):
    profile, written = (
        HeadProfile.load(stored / "heads.json"),
        json.loads((stored / "heads.json").read_text()),
    )
    assert profile.heads[:3] == [(21, 8), (23, 2), (22, 7)]
    for name in written.keys() - {"format"}:
        assert json.loads(json.dumps(getattr(profile, name))) == written[name]
    VERAIndex(model=profile.model, heads=stored / "heads.json").close()
