"""Readers for our own format and for the benchmarks' official files."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from statistics import mode
from typing import Any

from vera_retriever.errors import UsageError
from vera_retriever.evaluation.questions import Material, Question
from vera_retriever.pages import Box

Record = dict[str, Any]


def read_questions(path: Path, split: str) -> list[Question]:
    """The questions of `split` ("all" for every one). Questions that name no split belong to every split."""
    path = path / "questions.jsonl" if path.is_dir() else path
    find_document = cache(lambda name: _material(path.parent / "documents" / name))
    questions: dict[str, Question] = {}
    for number, record in _records(path):
        try:
            if split != "all" and record.get("split", split) != split:
                continue
            read = [_own(record, number, find_document)] if "document" in record else _official(record)
            for question in read:
                if not question.text.strip():
                    raise ValueError("the question is empty")
                if questions.setdefault(question.id, question) is not question:
                    raise ValueError(f"the id {question.id!r} is used twice")
        except KeyError as error:
            raise UsageError(f"{path}, record {number}: the field {error} is missing.") from None
        except (ValueError, TypeError, AttributeError, IndexError) as error:
            raise UsageError(f"{path}, record {number}: {error}.") from None
    return list(questions.values())


def read_boxes(path: Path) -> dict[str, tuple[tuple[int, Box], ...]]:
    """By question id."""
    try:
        return {
            str(record["id"]): tuple(
                (int(each["page"]), Box(*each["box"])) for each in record["evidence_boxes"]
            )
            for _, record in _records(path)
        }
    except KeyError, TypeError, ValueError:
        raise UsageError(
            f"Each line of {path} needs an id and evidence_boxes, each with a page and a box."
        ) from None


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    try:
        content = path.read_bytes()
        if path.suffix != ".jsonl":
            whole = json.loads(content)
            papers = isinstance(whole, dict)
            yield from enumerate(
                [paper | {"id": key} for key, paper in whole.items()] if papers else whole, 1
            )
            return
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except ValueError, TypeError:
        raise UsageError(f"{path} is not a JSON file of questions.") from None
    for number, line in enumerate(content.splitlines(), 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except ValueError:
            raise UsageError(f"{path}, record {number}: the line is not JSON.") from None


def _material(path: Path) -> Material:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    try:
        return Material(path.name, path.read_text("utf-8-sig") if path.suffix.lower() == ".txt" else path)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8") from None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _own(record: Record, number: int, find_document: Callable[[str], Material]) -> Question:
    pages = _listed(record.get("evidence_pages"))
    if not all(isinstance(page, int) and page >= 1 for page in pages):
        raise ValueError("evidence_pages must be whole numbers, counted from 1")
    return Question(
        id=str(record.get("id", number)),
        text=record["question"],
        document=find_document(record["document"]),
        answers=tuple(map(str, _listed(record.get("answers")))),
        evidence_texts=tuple(map(str, _listed(record.get("evidence_texts")))),
        evidence_pages=tuple(pages),
        kind=str(record.get("kind") or ""),
        in_collection=str(record.get("collection_question") or ""),
    )


def _official(record: Record) -> Iterator[Question]:
    for field, reader in _READERS.items():
        if field in record:
            return reader(record)
    raise ValueError("it has no 'document' field and is in no benchmark's format (see docs/evaluation.md)")


def _titled(name: str, paragraphs: list[tuple[str, str]]) -> Material:
    return Material(name, "\n\n".join(f"{title}\n{_squeezed(text)}" for title, text in paragraphs))


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _qasper(paper: Record) -> Iterator[Question]:
    parts = [paper["title"], paper["abstract"]]
    for section in paper["full_text"]:
        parts += [section["section_name"] or "", *section["paragraphs"]]
    text = "\n\n".join(filter(None, map(_squeezed, parts)))
    document = Material(paper["id"], text)
    for asked in paper["qas"]:
        notes = [annotation["answer"] for annotation in asked["answers"]]
        answers, kinds = zip(*map(_qasper_answer, notes), strict=True)
        # Evidence in figures and tables is named in the labels but absent from the text.
        evidence = dict.fromkeys(_squeezed(paragraph) for note in notes for paragraph in note["evidence"])
        shown = tuple(paragraph for paragraph in evidence if paragraph and paragraph in text)
        yield Question(asked["question_id"], asked["question"], document, answers, shown, kind=mode(kinds))


def _qasper_answer(note: Record) -> tuple[str, str]:
    if note["unanswerable"]:
        return "Unanswerable", "unanswerable"
    if note["extractive_spans"]:
        return ", ".join(note["extractive_spans"]), "extractive"
    if note["free_form_answer"]:
        return note["free_form_answer"], "abstractive"
    return "Yes" if note["yes_no"] else "No", "boolean"


def _hotpotqa(record: Record) -> Iterator[Question]:
    sentences = dict(record["context"])
    document = _titled(record["_id"], [(title, " ".join(parts)) for title, parts in record["context"]])
    # A few published labels point past the end of their paragraph.
    facts = [s for title, at in record["supporting_facts"] for s in sentences.get(title, [])[at : at + 1]]
    evidence = tuple(map(_squeezed, facts))
    kind = record.get("type", "")
    yield Question(
        record["_id"], record["question"], document, (record["answer"],), evidence, kind=kind, rule="hotpotqa"
    )


def _musique(record: Record) -> Iterator[Question]:
    if not record.get("answerable", True):
        return
    paragraphs = record["paragraphs"]
    yield Question(
        record["id"],
        record["question"],
        _titled(record["id"], [(p["title"], p["paragraph_text"]) for p in paragraphs]),
        (record["answer"], *record["answer_aliases"]),
        tuple(_squeezed(p["paragraph_text"]) for p in paragraphs if p["is_supporting"]),
        kind=record["id"].partition("hop")[0] + " hops",
    )


def _docmath(record: Record) -> Iterator[Question]:
    """The official release, or the flattened copy that the VERA authors use."""
    if "paragraphs" in record:
        paragraphs, answer = record["paragraphs"], record["ground_truth"]
        text = "\n\n".join(paragraphs)
        evidence = [paragraphs[at] for at in record["table_evidence"] + record["paragraph_evidence"]]
    else:
        text, answer = record["context"], record["answer"]
        evidence = [line for part in _listed(record["golden_evidence"]) for line in part.splitlines()]
    name = record["question_id"]
    yield Question(
        name,
        record["question"],
        Material(name, text),
        (str(answer),),
        tuple(dict.fromkeys(filter(str.strip, evidence))),
        kind=name.partition("-")[0],
        rule="docmath",
    )


def _longbench_pro(record: Record) -> Iterator[Question]:
    yield Question(
        record["id"],
        record["question_nonthinking"],
        Material(record["id"], record["context"]),
        tuple(record["answer"]),
        kind=record["primary_task"],
        rule="longbench_pro " + record["secondary_task"].split()[0],
    )


_READERS: dict[str, Callable[[Record], Iterator[Question]]] = {
    "qas": _qasper,
    "supporting_facts": _hotpotqa,
    "question_decomposition": _musique,
    "ground_truth": _docmath,
    "golden_evidence": _docmath,
    "question_nonthinking": _longbench_pro,
}
"""By a field that only that format has."""
