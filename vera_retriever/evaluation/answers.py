"""Answers scored by each benchmark's rule. docs/evaluation.md compares them with the official scripts."""

import math
import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations

from vera_retriever.answering.amounts import amounts_in
from vera_retriever.evaluation.overlap import keeps_answer, words_of
from vera_retriever.text.words import stems

Rule = Callable[[str, Sequence[str]], float]
"""From a prediction and the labelled answers to a score between 0 and 1."""

_NUMBER = re.compile(r"-?(?:\d[\d,]*(?:\.\d+)?|\.\d+)")
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "percent": 0.01, "%": 0.01}
_AMOUNT = re.compile(rf"(-?)[$€£]?({_NUMBER.pattern})\s*({'|'.join(_SCALES)})?")


def _f1(predicted: Sequence[str] | set[str], wanted: Sequence[str] | set[str]) -> float:
    common = (Counter(predicted) & Counter(wanted)).total()
    return 2 * common / (len(predicted) + len(wanted)) if common else 0.0


def _squad_words(text: str) -> list[str]:
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def _squad(prediction: str, answer: str) -> float:
    return _f1(_squad_words(prediction), _squad_words(answer))


def _hotpotqa(prediction: str, answer: str) -> float:
    """Yes and no earn no partial credit."""
    texts = {" ".join(_squad_words(text)) for text in (prediction, answer)}
    return 0.0 if len(texts) > 1 and texts & {"yes", "no", "noanswer"} else _squad(prediction, answer)


def _characters(prediction: str, answer: str) -> float:
    return _f1(words_of(prediction), words_of(answer))


def _tatqa(prediction: str, answer: str) -> float:
    """An amount must be right to two decimals, with its scale; other answers count as sets of words."""
    predicted, wanted = (_tatqa_words(text) for text in (prediction, answer))
    if _AMOUNT.fullmatch(answer.strip().lower()):
        return float(predicted == wanted)
    return round(_f1(predicted, wanted), 2)


def _tatqa_words(text: str) -> set[str]:
    amounts = {
        f"{round(float(number.replace(',', '')), 2) * _SCALES.get(scale, 1) * (-1 if sign else 1):.4f}"
        for sign, number, scale in _AMOUNT.findall(text.lower())
    }
    return amounts | set(_squad_words(_AMOUNT.sub(" ", text.lower())))


def _docmath(prediction: str, answer: str) -> float:
    """The last number, within 0.15%. As officially, a slip of scale such as 0.2 for 20% is forgiven."""
    numbers = _NUMBER.findall(prediction)
    try:
        wanted = float(answer)
    except ValueError:
        return float(
            _squad_words(prediction.lower().replace("yes", "true").replace("no", "false")) == [answer.lower()]
        )
    if not numbers:
        return 0.0
    predicted = float(numbers[-1].replace(",", ""))
    small, large = sorted((abs(predicted), abs(wanted)))
    return float(
        abs(predicted - wanted) <= 0.0015 * abs(wanted)
        or math.ceil(small * 1000) == math.ceil(large * 1000)
        or (small > 0 and math.log10(large / small).is_integer())
        or any(abs(small * scale - large) <= 0.0015 * large for scale in (1e2, 1e3, 1e5))
    )


def _right(prediction: str, answer: str) -> float:
    """The same numbers and no others; without numbers, one has the other's words, and few more."""
    predicted, wanted = _squad_words(prediction), _squad_words(answer)
    if {"yes", "no"} & {*wanted[:1], " ".join(predicted)}:
        return float(predicted[:1] == wanted[:1])
    if numbers := _numbers(answer):
        years = {amount.value for amount in amounts_in(prediction) if amount.is_year}
        given = _numbers(prediction)
        signs_agree = all(given.get(n, sign) & sign for n, sign in numbers.items())
        return float(numbers.keys() <= given.keys() <= numbers.keys() | years and signs_agree)
    fewer, more = sorted((stems(" ".join(predicted)), stems(" ".join(wanted))), key=len)
    return float(bool(fewer) and fewer <= more and len(more - fewer) <= max(4, len(fewer)))


def _numbers(text: str) -> dict[float, set[int]]:
    """With the signs that each may have: brackets may or may not mean minus."""
    amounts = amounts_in(text)
    digits = {amount.value for amount in amounts if not amount.spelt}
    return {
        a.value: {-1} if a.negative else {-1, 1} if "(" in text[max(a.start - 3, 0) : a.start] else {1}
        for a in amounts
        # "Ten thousand dollars ($10,000)" is one number.
        if not (a.spelt and a.value * 10**a.scale in digits)
    }


def _best_match(compare: Callable[[str, str], float], prediction: str, answers: Sequence[str]) -> float:
    return max(compare(prediction, answer) for answer in answers)


# LongBench Pro: the labelled answer is one list, and the prediction has an item on each line.


def _by_lines(
    compare: Callable[[list[str], list[str]], float], prediction: str, answers: Sequence[str]
) -> float:
    lines = re.split(r"\[Answer\]|\[答案\]", prediction)[-1].strip().split("\n")
    predicted, wanted = ([" ".join(item.lower().split()) for item in items] for items in (lines, answers))
    return compare(predicted, wanted)


def _first_line(predicted: list[str], wanted: list[str]) -> float:
    return float(predicted[0] == wanted[0])


def _line_f1(predicted: list[str], wanted: list[str]) -> float:
    return _f1(set(predicted), set(wanted))


def _lines_found(predicted: list[str], wanted: list[str]) -> float:
    return sum(item in predicted for item in wanted) / len(wanted)


def _pairs_in_order(predicted: list[str], wanted: list[str]) -> float:
    place = {item: at for at, item in enumerate(predicted)}
    right = sum(place[a] < place[b] for a, b in combinations(wanted, 2) if a in place and b in place)
    return min(right / max(math.comb(len(predicted), 2), 1), 1.0)


def _ndcg(predicted: list[str], wanted: list[str]) -> float:
    gain = {item: len(wanted) - at for at, item in enumerate(wanted)}

    def discounted(items: list[str]) -> float:
        ranked = list(dict.fromkeys(reversed(items)))[::-1][: len(wanted)]
        return sum(gain.get(item, 0) / math.log2(at + 2) for at, item in enumerate(ranked))

    return discounted(predicted) / discounted(wanted)


def _rouge_l(predicted: list[str], wanted: list[str]) -> float:
    words = words_of(" ".join(predicted))

    def against(reference: list[str]) -> float:
        longest = [0] * (len(words) + 1)
        for word in reference:
            before = longest.copy()
            for at, other in enumerate(words):
                longest[at + 1] = before[at] + 1 if word == other else max(before[at + 1], longest[at])
        return 2 * longest[-1] / max(len(words) + len(reference), 1)

    return max(against(words_of(summary)) for summary in wanted)


_TASKS = {
    _ndcg: "1.1 1.2",
    _pairs_in_order: "2.1 2.2 6.3",
    _first_line: "3.1 3.2 11.1 11.2",
    _rouge_l: "4.1 4.2",
    _line_f1: "5.1 5.2 6.2 7.1 7.2 7.3 9.1 9.2",
    _lines_found: "6.1 8.1 8.2 8.3 10.1 10.2",
}

RULES: dict[str, Rule] = {
    "squad": partial(_best_match, _squad),
    "hotpotqa": partial(_best_match, _hotpotqa),
    "tatqa": partial(_best_match, _tatqa),
    "docmath": partial(_best_match, _docmath),
    "characters": partial(_best_match, _characters),
    "right": partial(_best_match, _right),
    "contains": lambda prediction, answers: float(keeps_answer(answers, [prediction])),
}
RULES |= {
    f"longbench_pro T{task}": partial(_by_lines, rule)
    for rule, tasks in _TASKS.items()
    for task in tasks.split()
}
