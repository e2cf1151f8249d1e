import numpy as np
import pytest

from vera_retriever.evaluation.answers import RULES
from vera_retriever.evaluation.intervals import estimate, mean_of
from vera_retriever.evaluation.measures import AnswerOutcome, Result, Retrieved, SearchOutcome, measure
from vera_retriever.evaluation.overlap import (
    evidence_missed,
    evidence_precision,
    evidence_recall,
    keeps_answer,
)
from vera_retriever.evaluation.questions import Material, Question
from vera_retriever.evaluation.summary import summarise


def test_triples_ignore_case_punctuation_and_line_breaks():
    assert evidence_recall(["The cat sat, on mats."], ["the cat\nSAT on"]) == pytest.approx(2 / 3)
    assert evidence_precision(["the cat sat"], ["the cat sat on mats"]) == pytest.approx(1 / 3)
    assert evidence_recall(["Total 12"], ["| Total | 12 |"]) == 1
    assert evidence_recall(["它是第三大"], ["是第\n三大的"]) == pytest.approx(2 / 3)


def test_text_past_the_budget_does_not_count():
    assert evidence_missed(["one two three"], ["x " * 500, "one two three"]) == 1
    assert evidence_missed(["one two three"], ["x " * 400, "one two three"]) == 0


def test_evidence_that_cannot_fit_is_not_a_miss():
    long = " ".join(f"w{n:03}" for n in range(400))
    assert evidence_missed([long], [long]) == 0
    assert evidence_missed([long], ["nothing"]) == pytest.approx(198 / 398)


def test_an_answer_is_kept_only_as_whole_words():
    assert keeps_answer(["no", "New York"], ["in new\nYork."])
    assert not keeps_answer(["19", "?"], ["in 1990"])


@pytest.mark.parametrize(
    ("rule", "prediction", "answers", "score"),
    [
        ("squad", "The red fox.", ["dog", "a fox"], 2 / 3),
        ("squad", "", ["fox"], 0),
        ("squad", "yes it is", ["yes"], 0.5),
        ("hotpotqa", "yes it is", ["yes"], 0),
        ("hotpotqa", "Yes.", ["yes"], 1),
        ("characters", "第三名", ["第三"], 0.8),
        ("tatqa", "$1,200 thousand.", ["1.2", "1.2 million"], 1),
        ("tatqa", "12.5%", ["12.5 percent"], 1),
        ("tatqa", "125", ["12.5"], 0),
        ("tatqa", "3.5", ["-3.5"], 0),
        ("tatqa", "2019", ["2018, 2019"], 0.67),
        ("docmath", "1,000 + 1,131 = 2,131 MW.", ["2131"], 1),
        ("docmath", "19.57%", ["0.195709"], 1),
        ("docmath", "19.7", ["19.5709"], 0),
        ("docmath", "unknown", ["0"], 0),
        ("docmath", "Yes.", ["True"], 1),
        ("longbench_pro T3.1", "Perhaps A.\n[Answer]\nb", ["B"], 1),
        ("longbench_pro T5.1", "1  Rule 1\n2 rule 5", ["1 rule 1", "2 rule 2", "3 rule 3"], 0.4),
        ("longbench_pro T8.1", "a\nx\ny", ["a", "b"], 0.5),
        ("longbench_pro T2.2", "B\nC\nD", ["B", "D", "C"], 2 / 3),
        ("longbench_pro T1.1", "b\na", ["a", "b"], (1 + 2 / np.log2(3)) / (2 + 1 / np.log2(3))),
        ("longbench_pro T4.1", "a x c d", ["z", "a b c d"], 0.75),
    ],
)
def test_answer_rules(rule, prediction, answers, score):
    assert RULES[rule](prediction, answers) == pytest.approx(score)


def test_draws_are_averaged_and_pages_judged_by_the_first_passage():
    question = Question("1", "?", Material("d", ""), ("fox",), evidence_pages=(2, 5))
    right = SearchOutcome([Retrieved("a fox", 2)], 10, 1.0), AnswerOutcome("fox", 9, 3, 1.0)
    wrong = SearchOutcome([Retrieved("a", 1), Retrieved("dog", 5)], 10, 1.0), AnswerOutcome("dog", 9, 3, 1.0)
    measures = measure("set", question, "method", [right, wrong]).measures
    assert [measures[name] for name in ("wrong_page", "page_recall", "text_returned", "f1")] == [0.5] * 4
    assert "missed" not in measures


def test_interval_of_a_mean_matches_its_standard_error():
    found = mean_of([0, 1] * 200)
    assert found == pytest.approx((0.5, 0.451, 0.549, 400), abs=0.006)


def test_intervals_are_paired():
    values = np.random.default_rng(0).random(30)
    ratio = estimate(lambda m: m[..., 0, 0] / m[..., 0, 1], [np.stack([values / 2, values], axis=1)])
    assert ratio == pytest.approx((0.5, 0.5, 0.5, 30))
    assert estimate(lambda m: 1 / m[..., 0, 0], [np.zeros((3, 1))]) is None


def results(name, table, **more):
    return [
        Result(data_set, str(number), "d", "", method, {name: value} | more, "", None)
        for method, sets in table.items()
        for data_set, values in sets.items()
        for number, value in enumerate(values)
    ]


TABLE = {
    "bm25": {"a": [1, 1, 1], "b": [0]},
    "reranked": {"a": [0, 0, 1], "b": [1]},
    "fused": {"a": [0, 0, 0], "b": [0.5]},
}


def test_misses_are_summed_over_sets_and_compared_with_the_best_peer():
    [comparison] = summarise(results("missed", TABLE)).comparisons
    assert comparison.against == "bm25"
    assert comparison.overall["fused"]["ratio"].value == 0.5
    assert comparison.differences["fused"]["b"].value == 0.5


def test_wrong_pages_are_pooled_over_questions():
    [comparison] = summarise(results("wrong_page", TABLE)).comparisons
    assert comparison.against == "reranked"
    assert comparison.overall["fused"]["ratio"].value == 0.25


def test_gain_is_relative_to_no_evidence():
    before = results("f1", {"none": {"a": [0.2, 0.4], "b": [0.3]}}, tokens=100, extra_tokens=0)
    after = results("f1", {"fused": {"a": [0.3, 0.6], "b": [0.45]}}, tokens=120, extra_tokens=20)
    row = summarise(before + after).comparisons[0].overall["fused"]
    assert [row[name].value for name in ("gain", "extra_tokens", "extra_share")] == pytest.approx(
        [0.5, 20, 0.2]
    )


@pytest.mark.parametrize(
    ("prediction", "answer", "score"),
    [
        ("60 days", "90 days", 0),
        ("ninety (90) days", "90 days", 1),
        ("12.6 million in 2024", "12.6", 1),
        ("12.6 and 9.1", "12.6", 0),
        ("(41)", "-41", 1),
        ("41", "-41", 0),
        ("No.", "Yes", 0),
        ("the Sponsor", "Sponsor", 1),
        ("$10,000", "Ten thousand dollars ($10,000)", 1),
        ("$10", "Ten thousand dollars ($10,000)", 0),
    ],
)
def test_an_answer_is_right_only_with_every_number_right(prediction, answer, score):
    assert RULES["right"](prediction, [answer]) == score
