import random

import lancedb
import pytest

from tests.store.made_up import add, embed, entry, matches, open_store, search
from vera_retriever.store import upkeep

FOUND_BY = {
    "Turnover¹ on 5 km² in 1987²": ["turnover", "km2", "1987"],
    "The ferries were running late": ["ferry", "Who runs?"],
    "Tesla’s Form 10-K lists net_income of 21.5%": ["TESLA", "10-K", "income", "21.5"],
    "Die Größe der Häuser in der Hauptstraße": ["Häuser", "grösse", "HAUPTSTRASSE"],
    "ذَهَبَ أحمد إلى المكتبة عام ٢٠١٩": ["مكتبة", "بالمكتبة", "ذهب", "احمد", "2019"],
    "北京大学的学生正在图书 馆学习": ["谁在图书馆？", "北京"],
    "東京の鉄道はとても便利です。ＡＢＣ ｶﾀｶﾅ": ["鉄道について", "abc", "カタカナ"],
    "Dell sued MIT over the care of mining rights to 40 tons": [
        "MIT",
        "mining",
        "care",
        "tons",
        "Dell",
        "sued",
    ],
    "Her last will names IT and the WHO": ["Who has a will?", "What is IT?", "Where is WHO based?", "who"],
    "Столица России": ["столица"],
    "ภาษาไทยไม่มีช่องว่าง": ["ภาษา"],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("search"))
    add(store, entry("a", *FOUND_BY))
    return store


@pytest.mark.parametrize(("text", "question"), [(text, q) for text, asked in FOUND_BY.items() for q in asked])
def test_words_are_found_in_any_script(store, text, question):
    assert matches(store, question) == [text]


@pytest.mark.parametrize(
    "question",
    ['"late ferries"', "-ferries", "NOT ferries", "zebra AND ferries", "terms:ferries*",
     "ferries'; DROP TABLE x; --", '{"match": "ferries"}', "(ferries \\ \x00", "ferries " * 5_000],
    ids=lambda question: repr(question[:20]),
)  # fmt: skip
def test_query_syntax_stays_text(store, question):
    assert matches(store, question) == ["The ferries were running late"]


@pytest.mark.parametrize("question", ["zebra", "What is the zebra of?", "???", ""])
def test_a_question_with_no_matching_word_still_gets_the_nearest_chunks(store, question):
    cosines = sorted((embed(text) @ embed(question) for text in FOUND_BY), reverse=True)
    hits = search(store, question, limit=3)
    assert [hit.dense for hit in hits] == pytest.approx(cosines[:3], abs=1e-3)
    assert not any(hit.lexical for hit in hits)


def test_the_words_that_only_ask_do_not_count(tmp_path):
    store, asking = open_store(tmp_path), "What does it do, and how did they do this?"
    add(store, entry("a", asking, "Freight fell", "Class A shares", "Class B shares", "Phase I", "Phase II"))
    assert matches(store, "What does the freight do, and how did it do this?") == ["Freight fell"]
    assert matches(store, "How do I ship a parcel? Can I? What's that?") == []
    assert matches(store, "What is class A?") == ["Class A shares", "Class B shares"]
    first, second = (hit.lexical for hit in search(store, "When is phase I?")[:2])
    assert first > second > 0
    assert matches(store, "What does it do?") == [asking]


def test_an_index_without_text_finds_nothing(tmp_path):
    store = open_store(tmp_path)
    assert search(store, "oak") == []
    add(store, entry("blank", ""))
    assert search(store, "oak") == []


def test_results_do_not_depend_on_the_order_or_history_of_adding(tmp_path):
    entries = [
        entry(f"copy{number}", "same words\nother words", f"words {number % 3}") for number in range(40)
    ]
    straight, winding = open_store(tmp_path / "straight"), open_store(tmp_path / "winding")
    add(straight, *entries)
    random.Random(0).shuffle(entries)
    add(winding, entry("extra", "same same words"), *entries[:15])
    add(winding, *entries[10:30])
    winding.delete(entry("extra").record.id)
    add(winding, *entries[30:])
    for question in ("same words", "words 2", "zebra"):
        assert search(winding, question, limit=3) == search(straight, question, limit=3)


def test_the_vector_index_is_built_unasked_and_respects_filters(tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "VECTOR_INDEX_FROM", 1_000)
    store = open_store(tmp_path)
    texts = ["\n".join(f"w{number}x{line}" for line in range(100)) for number in range(30)]
    add(store, *(entry(str(number), text) for number, text in enumerate(texts)))
    assert lancedb.connect(tmp_path).open_table("documents").index_stats("vector_idx").num_unindexed_rows == 0
    with store.read() as snapshot:
        assert snapshot.search("", embed("w7x7"), 1)[0].text == "w7x7"
    exact = sorted(texts[3].split(), key=lambda text: -embed(text) @ embed("zebra"))
    assert [hit.text for hit in search(store, "zebra", where={"source": "3"})] == exact[:5]


def test_many_small_adds_leave_few_files(tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "VECTOR_INDEX_FROM", 300)
    monkeypatch.setattr(upkeep, "MAX_VECTOR_SEGMENTS", 4)
    store = open_store(tmp_path)
    add(store, entry("large", "\n".join(f"w{line}" for line in range(400))))
    for number in range(12):
        add(store, entry(str(number), f"note{number}"))
    assert len(list(tmp_path.glob("documents.lance/data/*"))) <= 4
    assert len(list(tmp_path.glob("documents.lance/_versions/*.manifest"))) == 1
    assert matches(store, "note7") == ["note7"]
