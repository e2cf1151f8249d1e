from itertools import pairwise

import numpy as np
import pytest

from vera_retriever.documents import ReadOptions, read_document, text_source
from vera_retriever.evidence.passages import fused_passages, paper_passages
from vera_retriever.pages import Box, Page, Row
from vera_retriever.search.named_pages import pages_named
from vera_retriever.text.words import is_asked_in_english, is_english
from vera_retriever.units.patches import PatchWeights, share_out
from vera_retriever.units.pool import Pool
from vera_retriever.units.quoting import held_by


def pool_of(text):
    pages = {("d", page.number): page for page in read_document(text_source(text, "t"), ReadOptions()).pages}
    return Pool.of(list(pages), pages)


def passages(text, scores, count):
    return fused_passages(pool_of(text), np.array(scores), count)


def test_the_papers_patches_become_whole_rows_and_adjacent_rows_merge():
    rows = tuple(Row(f"row {n}", Box(0, n / 10, 1, (n + 1) / 10)) for n in range(10))
    boxes = np.array([[0.5, n / 10 + 0.01, 0.6, n / 10 + 0.09] for n in range(10)])
    weights = np.array([0, 0.1, 0.1, 0, 0, 0, 0.3, 0, 0.05, 0])
    found = paper_passages([("d", Page(1, "1", 1, 1, rows))], [PatchWeights(boxes, weights)], 3)
    assert [(p.text, round(p.score, 6)) for p in found] == [("row 6", 0.3), ("row 1\nrow 2", 0.2)]
    assert found[1].boxes == {("d", 1): [rows[1].box, rows[2].box]}


@pytest.mark.parametrize("seed", range(5))
def test_sharing_attention_among_boxes_that_tile_the_page_loses_none(seed):
    rng = np.random.default_rng(seed)
    edges = [0, *np.sort(rng.random(7)), 1]
    boxes = [Box(0, top, 1, bottom) for top, bottom in pairwise(edges)]
    corners = rng.random((30, 2)) * 0.9
    attention = PatchWeights(np.hstack([corners, corners + 0.1]), rng.random(30))
    assert share_out(boxes, attention).sum() == pytest.approx(attention.weights.sum())


def test_a_passage_names_its_heading_unless_it_quotes_it():
    text = "# Ada Quill\n\nShe was a pilot.\n\nShe retired in 1990."
    first, second = passages(text, [0.9, 0.8, 0.5], 2)
    assert ("Ada Quill" in first.text, first.heading) == (True, "")
    assert (second.text, second.heading.lstrip("# ")) == ("She retired in 1990.", "Ada Quill")


def test_a_passage_takes_in_neighbours_that_score_nearly_as_well():
    text = "One is here. Two is here. Three is here.\n\nFour is here."
    found = passages(text, [0.1, 0.9, 0.8, 0.85], 3)
    assert [p.text for p in found] == ["Two is here. Three is here.", "Four is here.", "One is here."]
    assert [text[slice(*p.span)] for p in found] == [p.text for p in found]


def test_merging_never_leaves_fewer_passages_than_asked():
    assert len(passages("One is here. Two is here. Three is here.", [0.5, 0.5, 0.5], 3)) == 3


def test_a_heading_can_win_and_brings_what_it_introduces():
    text = "One is here. Two is here.\n\nOpening hours\n\nNine to five.\n\nThe code is tulip42"
    assert passages(text, [0.1, 0.1, 0.9, 0.01, 0.1], 1)[0].text == "Opening hours\n\nNine to five."
    assert passages(text, [0.1, 0.1, 0.1, 0.01, 0.9], 1)[0].text == "The code is tulip42"


def test_reranking_keeps_only_what_the_candidates_hold():
    pool = pool_of(
        "Name | Days\nAlice | 12\nBob | 45\n\nThe salary of the new director was set at 95,000 euros."
    )
    texts = ["Bob 45", "The salary of the new director was set at [REDACTED] euros."]
    kept, owners = held_by(pool, texts, {("d", 1): [0, 1]})
    assert [unit.in_context for unit in kept.units] == [
        "Bob | 45",
        "The salary of the new director was set at",
    ]
    assert owners.tolist() == [0, 1]


def test_loose_labels_above_a_table_serve_as_its_headers():
    lines = [
        ("It follows.", "text"),
        ("Score", "text"),
        ("Dev Test", "text"),
        ("A 1.5 2.5", "table"),
        ("B 3.5 4.5", "table"),
    ]
    rows = tuple(
        Row(text, Box(0.1, n / 50, 0.9, (n + 1) / 50), min(n, 3), kind)
        for n, (text, kind) in enumerate(lines)
    )
    pool = Pool.of([("d", 1)], {("d", 1): Page(1, "1", 600, 800, rows)})
    [best] = fused_passages(pool, np.array([0, 0, 0, 0, 0.9]), 1)
    assert best.text == "Score\nDev Test\nB 3.5 4.5"


def test_table_rows_come_with_their_headers_once():
    table = "Item | 2023 | 2024\nSales | 7.5 | 8.5\nCosts | 5.0 | 6.0\nTax | 1.0 | 2.0"
    [best] = passages(table, [0.9, 0.7, 0.1, 0.8], 1)
    assert best.text == "Item | 2023 | 2024\nSales | 7.5 | 8.5\nTax | 1.0 | 2.0"
    assert len(best.boxes["d", 1]) == 3


@pytest.mark.parametrize(
    ("question", "pages"),
    [
        ("What is shown on slide 7?", [7]),
        ("Compare pages 2 and 3.", [2, 3]),
        ("Summarise pages 3-5.", [3, 4, 5]),
        ("What is on pp. 2–3, 5 and 7 to 8?", [2, 3, 5, 7, 8]),
        ("How do I get on the first page of Google?", []),
        ("Who ranks on page 1 of the search results?", []),
        ("What is on the first page of the Acme agreement?", [1]),
        ("What is on page 3 of 9?", [3]),
        ("Who signed the last page?", [9]),
        ("What is on the cover page?", [1]),
        ("What is on the second-to-last page?", [8]),
        ("Who is on page fourteen or slide four?", [4]),
        ("What is on page 400?", []),
        ("How many pages has the homepage 3 design?", []),
    ],
)
def test_pages_named_in_a_question(question, pages):
    assert pages_named(question, 9, lambda numbers: []) == dict.fromkeys(pages, 1.0)


def test_a_documents_title_and_author_are_looked_for_on_its_first_page():
    for question in ("What is the title of this report?", "Who wrote the paper?"):
        assert pages_named(question, 9, lambda numbers: []) == {1: 0.5}
    assert pages_named("What is the title of the report that it cites?", 9, lambda numbers: []) == {}


def test_a_page_is_also_known_by_the_number_printed_on_it():
    def fetch(numbers):
        return [
            Page(n, str(n), 1, 1, (Row(f"Report {n - 2}", Box(0, 0.95, 1, 1), 0, "margin"),)) for n in numbers
        ]

    assert pages_named("What is on page 5?", 9, fetch) == {7: 1.0, 5: 0.5}


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("What is the tax rate?", True),
        ("tax rate 2024", True),
        ("Who directed Die Hard?", True),
        ("Wie hoch ist die Steuer?", False),
        ("Wann begann Frankreich damit?", False),
        ("Was versteht man unter Umsatz?", False),
        ("¿Cuántos empleados tiene?", False),
        ("Quel taux s'applique ?", False),
        ("What did Wen Jiabao say about the UM campus?", True),
        ("税率是多少", False),
    ],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english(text) is english


def test_a_question_that_shows_no_language_is_in_that_of_its_evidence():
    german, english = "Die Lotsen streikten, und das Tor brach.", "The pilots were on strike."
    assert not is_asked_in_english("Was verursacht Spannungen?", german)
    assert is_asked_in_english("Who was on strike?", german) and is_asked_in_english("pilots strike", english)
