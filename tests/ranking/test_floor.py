"""A floor under the ranking's quality, well below what docs/quality.md reports."""

from statistics import fmean

import pytest

from vera_retriever import VERAIndex
from vera_retriever.evaluation.datasets import load_set
from vera_retriever.evaluation.overlap import evidence_missed
from vera_retriever.evaluation.questions import by_document
from vera_retriever.heads.facts import Inventor


@pytest.mark.model
def test_invented_facts_are_found_among_their_look_alikes():
    paragraphs, facts = Inventor("floor").prose(12_000)
    with VERAIndex(attention=False) as index:
        index.add_text("\n\n".join(paragraphs))
        found = [fact.statement in index.search(fact.question, k=1)[0].text for fact in facts[::3][:20]]
    assert len(found) == 20 and fmean(found) >= 0.85


@pytest.mark.model
def test_little_labelled_evidence_is_missed(shared):
    missed = []
    for name in ("xquad", "tatqa"):
        for document, questions in by_document(load_set(shared / "data" / name, "dev", 12).questions).items():
            with VERAIndex(attention=False) as index:
                index.add_text(document.content)
                for question in questions:
                    texts = [evidence.text for evidence in index.search(question.text, k=10)]
                    missed.append(evidence_missed(question.evidence_texts, texts))
    assert fmean(missed) <= 0.15


@pytest.mark.model
def test_a_note_of_one_sentence_scores_high_only_for_its_own_question():
    with VERAIndex(attention=False) as index:
        index.add_text("The night ferry leaves at 23:40.")
        own, other = (index.search(q)[0].score for q in ("When does the night ferry leave?", "Who wrote it?"))
    assert own > 0.5 > 0.2 > other
