"""Answers that the vision model writes: from a chart, or in another language."""

import pytest
from matplotlib.figure import Figure

from vera_retriever import VERAIndex
from vera_retriever.answering.answer import FROM_A_PICTURE
from vera_retriever.answering.believing import is_sure


@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        ([(" 4", 0.99), ("2", 0.95), (".", 0.3)], True),
        ([(" 4", 0.99), ("2", 0.5), (".", 0.99)], False),
        ([(" Purple", 0.4), (".", 0.99)], False),
        ([(" It", 0.2), (" rose", 0.3), (" to", 0.9), (" about", 0.4), (" 7", 0.9)], True),
        ([(" It", 0.9), (" rose", 0.9), (" to", 0.9), (" about", 0.9), (" 7", 0.6)], False),
    ],
)
def test_a_short_answer_must_be_sure_and_of_a_long_one_its_numbers(chances, expected):
    assert is_sure(chances, may_be_long=True) == expected


def test_every_word_counts_where_the_answer_must_be_short_and_so_does_part_of_a_character():
    assert not is_sure([(" It", 0.2), *[(" rose", 0.9)] * 5], may_be_long=False)
    assert not is_sure([("\ufffd", 0.2), ("\ufffd", 0.9)], may_be_long=False)


@pytest.mark.model
def test_in_another_language_words_of_the_evidence_are_not_an_answer_for_that_alone():
    text = (
        "Die Werft wurde 1921 von Ingrid Solheim gegründet. Im Vergleich zum Vorjahr sank der Umsatz, weil "
        "die Lotsen streikten und ein Schleusentor brach. Das Ziel der Werft ist der Bau leiser Fähren."
    )
    with VERAIndex(attention=False, max_answer_tokens=24) as index:
        index.add_text(text, source="werft.txt")
        assert index.ask("Wann wurde die Werft gegründet?").text.startswith("1921")
        assert "Lotsen" in index.ask("Warum sank im Vergleich zum Vorjahr der Umsatz?").text
        assert "Lotsen" in index.ask("Was brach, als Lotsen streikten?").text
        assert "Fähren" in index.ask("Was ist das Ziel der Werft?").text


@pytest.mark.model
def test_a_charts_number_is_marked_and_a_guess_is_not_given(tmp_path):
    figure = Figure(figsize=(6, 4))
    axes = figure.subplots()
    axes.bar_label(axes.barh(["Bergen", "Leith", "Kiel", "Cork"], [64, 47, 31, 18]), padding=4, size=14)
    axes.set(title="Sailings by port", xticks=[], xlim=(0, 75))
    axes.tick_params(labelsize=14)
    figure.savefig(tmp_path / "sailings.png", dpi=150)
    with VERAIndex(attention=False, max_answer_tokens=16) as index:
        index.add(tmp_path / "sailings.png")
        read = index.ask("How many sailings did Leith have?")
        guessed = index.ask("How many sailings were cancelled at each port?")
    assert read.text.startswith("47") and read.text.endswith(FROM_A_PICTURE)
    assert guessed.verbatim or not guessed.found
