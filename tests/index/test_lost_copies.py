import os

import pytest

from tests.store.test_damage import truncate
from vera_retriever import SAMPLE_PDF, StoreError, VERAIndex
from vera_retriever.adapters.conventions import page_pictures
from vera_retriever.search.methods import find
from vera_retriever.search.request import check_request

QUESTION = "When does the night ferry leave?"
NOTE = "The night ferry leaves at 23:40."
LOST = r"copy of timetable .* add the file again"


@pytest.mark.model
@pytest.mark.parametrize("harm", [truncate, os.unlink])
def test_a_lost_copy_is_searched_but_not_drawn_until_it_is_added_again(tmp_path, harm):
    index = VERAIndex(tmp_path, attention=False)
    index.add(SAMPLE_PDF)
    note = index.add_text(NOTE, source="timetable", metadata={"year": 2025})
    picture = index.search(QUESTION)[0].image()
    harm(tmp_path / "pdfs" / note.digest)

    first, other = found = index.search(QUESTION, k=2)
    assert (first.text, other.source) == (NOTE, str(SAMPLE_PDF))
    with pytest.raises(StoreError, match=LOST):
        first.image()
    assert page_pictures(found) == page_pictures([other]) != []
    assert "add the file again" in index.search(QUESTION)._repr_html_()

    assert index.add_text(NOTE, source="timetable").metadata == {"year": 2025}
    assert index.search(QUESTION)[0].image() == picture


@pytest.mark.model
def test_the_model_looks_only_at_pages_that_can_be_drawn(tmp_path):
    index = VERAIndex(tmp_path, max_answer_tokens=2, resolution=512, disk_cache_mb=0, look="always")
    truncate(tmp_path / "pdfs" / index.add_text(NOTE, source="timetable").digest)
    (passage,) = index.ask(QUESTION).evidence
    assert passage.text == NOTE
    with pytest.raises(StoreError, match=LOST):
        passage.heatmap()
    with pytest.raises(StoreError, match=LOST):
        index.search(QUESTION, method="paper")

    index.add_text("The day ferry is red.", source="fleet")
    with find(check_request(QUESTION, 4), index.store, index.models) as found:
        assert {passage.source for passage in found.evidence} == {"timetable", "fleet"}
        assert [found.pages.documents.record(document).source for document, _ in found.looked_at] == ["fleet"]
    assert {passage.source for passage in index.search(QUESTION, method="paper")} == {"fleet"}
    with pytest.raises(StoreError, match=LOST):
        index.warm()
