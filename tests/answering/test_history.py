import pytest

from vera_retriever import UsageError
from vera_retriever.answering.history import check_history, whole_question

TAX = "What was the tax rate of Acme in 2024?"


@pytest.mark.parametrize(
    ("question", "whole"),
    [
        ("And in 2023?", "What was the tax rate of Acme in 2023?"),
        ("2022?", "What was the tax rate of Acme in 2022?"),
        ("What about Blue Line?", "What was the tax rate of Blue Line in 2024?"),
        ("And the net profit?", "What about the net profit, Acme, 2024?"),
        ("And for the ferry division?", "What was the tax rate of Acme in 2024 for the ferry division?"),
        ("What was it in 2021?", "What was it in 2021? (tax rate Acme)"),
        ("Why?", "Why? (tax rate Acme 2024)"),
        ("When did Blue Line sell its ships?", "When did Blue Line sell its ships?"),
        ("Who audits the accounts?", "Who audits the accounts?"),
    ],
)
def test_a_follow_up_keeps_the_subject_and_a_new_question_does_not(question, whole):
    assert whole_question(question, [(TAX, "21.5%")]) == whole


def test_the_subject_lasts_through_several_follow_ups():
    history = [(TAX, "21.5%"), ("And in 2023?", "22%")]
    assert whole_question("And Zenith?", history) == "What was the tax rate of Zenith in 2023?"


@pytest.mark.parametrize("history", ["earlier", ["ab"], [("only one",)], [("q", None)], 3])
def test_a_history_of_another_shape_is_refused(history):
    with pytest.raises(UsageError, match="pairs"):
        check_history(history)
