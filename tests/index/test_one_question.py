"""Files that are searched once."""

import pytest

from vera_retriever import UsageError, VERAIndex
from vera_retriever.indexing import entries, sparing
from vera_retriever.indexing.sparing import spare_chunks

QUESTION = "When does the night ferry leave?"
ANSWER = "The night ferry leaves at 23:40."
OTHERS = [f"Crate {chr(97 + n % 26) * (2 + n // 26)} holds apples from the orchard." for n in range(200)]


def test_the_chunks_nearest_in_words_are_kept():
    spare = spare_chunks(QUESTION, [*OTHERS, "The ferry is red.", ANSWER])
    assert len(spare) == 202 - sparing.EMBEDDED and spare < set(OTHERS)


def test_shorthand_for_a_year_and_directions_do_not_count_as_missing_words():
    assert spare_chunks("Night fares in FY24? Answer in whole pounds.", [*OTHERS, "Night fares in 2024: £9."])


def test_nothing_is_spared_where_the_answer_may_be_in_other_words():
    assert not spare_chunks("When does the last boat depart?", [*OTHERS, ANSWER])


def test_a_stored_index_is_not_made_for_one_question(tmp_path):
    with pytest.raises(UsageError, match="temporary"):
        VERAIndex(tmp_path / "index", only_for=QUESTION)


@pytest.mark.model
def test_few_chunks_are_embedded_and_the_answer_is_found(monkeypatch):
    embedded, embed = [], entries._embed
    monkeypatch.setattr(sparing, "EMBEDDED", 4)
    monkeypatch.setattr(
        entries, "_embed", lambda texts, models: embedded.extend(texts) or embed(texts, models)
    )
    with VERAIndex(only_for=QUESTION, attention=False) as index:
        index.add_text("\n\n".join([*OTHERS, ANSWER]))
        assert index.search(QUESTION)[0].text == ANSWER and len(embedded) == 4
