"""Loading a data set: joining and padding its documents, and sampling its questions."""

import hashlib
import random
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vera_retriever.errors import UsageError
from vera_retriever.evaluation.answers import RULES
from vera_retriever.evaluation.formats import read_boxes, read_questions
from vera_retriever.evaluation.questions import DataSet, Material, Question, by_document

QUESTIONS_A_TURN = 4
"""A sample takes this many questions from one document before it turns to the next."""

_OPTIONS = re.compile(r"(.+?):(\w+=[^:/\\]*)")
_NUMBERS, _WORDS = ("join", "pad", "limit"), ("split", "language", "rule", "name", "together")
TOGETHER = ("names", "neutral", "filtered")


def load_set(
    spec: str | Path, split: str = "test", limit: int | None = None, pad: int | None = None
) -> DataSet:
    """Load `PATH` or `PATH:join=4,limit=50`; docs/evaluation.md lists the options."""
    path, options = _parse(str(spec))
    options |= {"pad": str(pad)} if pad else {}
    split = options.get("split", split)
    questions = read_questions(path, split)
    if not questions:
        raise UsageError(f"{path} has no questions in the split {split!r}.")
    name = path.resolve().stem if path.is_file() else path.resolve().name
    suffix = re.search(r"_([a-z]{2})$", name)
    language = options.get("language", suffix[1] if suffix else "en")
    usual_rule = name if name in RULES else "characters" if language in ("zh", "ja") else None
    if rule := options.get("rule", usual_rule):
        questions = [replace(question, rule=rule) for question in questions]
    if unknown := {question.rule for question in questions} - set(RULES):
        known = ", ".join(rule for rule in RULES if " " not in rule)
        raise UsageError(f"Unknown scoring rule {min(unknown)!r}. The rules are: {known}.")
    if "join" in options:
        questions = _joined(questions, int(options["join"]))
    chosen = _in_sample_order(questions)[: int(options["limit"]) if "limit" in options else limit]
    if "pad" in options:
        chosen = _padded(chosen, questions, int(options["pad"]))
    name = options.get("name", name)
    name += "".join(
        f" {option}={options[option]}" for option in ("join", "pad", "together") if option in options
    )
    chosen = _with_boxes(chosen, path / "boxes.jsonl")
    if (together := options.get("together")) is None:
        return DataSet(name, tuple(chosen), language)
    if together not in TOGETHER or options.keys() & {"join", "pad"}:
        raise UsageError(f"together takes one of {', '.join(TOGETHER)}, and goes with neither join nor pad.")
    return DataSet(name, tuple(chosen), language, together, tuple(by_document(read_questions(path, "all"))))


def load_sets(specs: Sequence[str], split: str = "test", limit: int | None = None) -> list[DataSet]:
    sets = [load_set(spec, split, limit) for spec in specs]
    if len({data.name for data in sets}) < len(sets):
        raise UsageError("Two data sets have the same name. Give one another with PATH:name=NAME.")
    return sets


def _parse(spec: str) -> tuple[Path, dict[str, str]]:
    if not (match := _OPTIONS.fullmatch(spec)):
        return Path(spec).expanduser(), {}
    options = {}
    for pair in match[2].split(","):
        name, _, value = pair.partition("=")
        if name not in _NUMBERS + _WORDS:
            raise UsageError(f"Unknown data set option {name!r}. They are: {', '.join(_NUMBERS + _WORDS)}.")
        if name in _NUMBERS and not (value.isdecimal() and int(value) > 0):
            raise UsageError(f"The data set option {name} must be a positive whole number, not {value!r}.")
        options[name] = value
    return Path(match[1]).expanduser(), options


def _with_boxes(questions: list[Question], path: Path) -> list[Question]:
    boxes = read_boxes(path) if path.is_file() else {}
    return [replace(question, evidence_boxes=boxes.get(question.id, ())) for question in questions]


def _text_of(document: Material) -> str:
    if not isinstance(document.content, str):
        raise UsageError(f"{document.name} is not text, so it cannot be joined or padded.")
    return document.content.strip()


def _joined(questions: list[Question], count: int) -> list[Question]:
    """Each question asked of `count` documents, its own among them. The last group may be smaller."""
    documents = sorted(by_document(questions), key=lambda document: document.name)
    whole: dict[Material, Material] = {}
    for start in range(0, len(documents), count):
        group = documents[start : start + count]
        joined = Material("+".join(document.name for document in group), "\n\n".join(map(_text_of, group)))
        whole |= dict.fromkeys(group, joined)
    return [replace(question, document=whole[question.document]) for question in questions]


def _padded(chosen: list[Question], everyone: list[Question], length: int) -> list[Question]:
    """Scatter other documents' paragraphs among each document's own, up to `length` characters."""
    pool = sorted({part for document in by_document(everyone) for part in _text_of(document).split("\n\n")})
    longer = {}
    for document in by_document(chosen):
        rng, text = random.Random(document.digest), _text_of(document)
        own, size, extra = text.split("\n\n"), len(text), []
        for part in rng.sample(pool, min(len(pool), length)):
            if size >= length:
                break
            if part not in own:
                extra.append(part)
                size += len(part) + 2
        if size < length:
            raise UsageError(f"The data set has too little text to pad a document to {length:,} characters.")
        turns = [iter(own)] * len(own) + [iter(extra)] * len(extra)
        rng.shuffle(turns)
        longer[document] = Material(document.name, "\n\n".join(map(next, turns)))
    return [replace(question, document=longer[question.document]) for question in chosen]


def _in_sample_order(questions: list[Question]) -> list[Question]:
    """A fixed shuffle in which every prefix is a fair sample that needs few documents."""

    def lot(name: str) -> bytes:
        return hashlib.sha256(name.encode()).digest()

    ranked = [
        ((place // QUESTIONS_A_TURN, lot(document.name), place), question)
        for document, group in by_document(questions).items()
        for place, question in enumerate(sorted(group, key=lambda question: lot(question.id)))
    ]
    return [question for _, question in sorted(ranked, key=lambda pair: pair[0])]
