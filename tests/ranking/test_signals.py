from itertools import product

import numpy as np
import pytest

from tests.evidence.test_passages import pool_of
from vera_retriever.heads.probes import ProbeSample, fit_probe
from vera_retriever.models import Models
from vera_retriever.ranking.chunks import ScoredChunk, fuse_ranks
from vera_retriever.ranking.clues import Clues
from vera_retriever.ranking.naming import Naming
from vera_retriever.ranking.ranker import load_ranker
from vera_retriever.ranking.signals.heads import pixels
from vera_retriever.ranking.signals.leads import leads
from vera_retriever.ranking.signals.words import words
from vera_retriever.search.pipeline import rank
from vera_retriever.search.reading import Search
from vera_retriever.search.request import check_request
from vera_retriever.settings import Settings
from vera_retriever.vision.heads import probe_features


def test_a_rare_word_counts_for_more_than_a_common_one():
    pool = pool_of("The ferry is red. The ferry is old. The ferry is slow. A dividend is paid.")
    matched = words(Clues(Naming("ferry dividends"), pool, []))["words"]
    assert matched[3] > matched[0] == matched[1] > 0


def test_a_paragraph_named_by_the_best_one_is_a_lead():
    pool = pool_of(
        "The ferry was built by Quill.\n\n# Quill\n\nIt closed in 1990.\n\n# Tern\n\nIt opened in 1950."
    )
    clues = Clues(
        Naming("When did the ferry's builder close?"), pool, [], logits=np.array([2.0, -9, -9, -9, -9])
    )
    named = leads(clues)["named_by_lead"]
    assert named[2] > 0.5 and named[4] == 0


def test_a_look_moves_the_odds_only_among_the_units_that_were_seen():
    clues = Clues(Naming("Which?"), pool_of("One is here. Two is here. Never shown."), [], logits=np.zeros(3))
    clues.note("pixels", [0, 1], np.array([2.0, 0.0]))
    shift = pixels(clues)["pixels_shift"]
    assert shift[0] > shift[2] == 0 > shift[1]
    assert np.exp(shift[:2]).sum() == pytest.approx(2)


@pytest.mark.parametrize("embedded", [True, False])
def test_in_another_language_only_a_multilingual_embedder_decides(embedded):
    texts = ["Der Hafen ist sehr alt.", "Der Laden ist sehr neu."]
    pool, scores = pool_of("\n\n".join(texts)), []
    for cosines in (0.9, 0.7), (0.7, 0.9):
        chunks = [
            ScoredChunk(("d", 1), text, 0.0, cosine) for text, cosine in zip(texts, cosines, strict=True)
        ]
        search = Search(
            check_request("Geschäft?", 1),
            Clues(Naming("Geschäft?"), pool, chunks, False, embedded),
            None,
            Models(Settings(attention=False)),
        )
        rank(search, load_ranker())
        scores.append(search.clues.logits.argmax())
    assert (scores == [0, 1]) == embedded


def test_a_probe_finds_the_one_head_that_knows():
    rng, samples = np.random.default_rng(0), []
    for _ in range(200):
        attention, labels = rng.random((2, 6, 5)), np.eye(5)[rng.integers(5)]
        attention[1, 4] += 2 * labels
        samples.append(ProbeSample(attention, labels))
    weights = fit_probe("patches", samples, list(product((2, 3), range(3))))
    assert np.unravel_index(weights.argmax(), weights.shape) == (1, 3, 1) and not weights[:, :2].any()


def test_a_probe_for_tokens_discounts_the_attention_from_before_the_question():
    def attention(drawn, long):
        seen = np.ones((4, 2, 5))
        seen[..., long] *= 8
        seen[:-1, :, drawn] *= 2
        return seen

    # In all that it is fitted on, the evidence is also the longest unit.
    samples = [ProbeSample(attention(n % 5, n % 5), np.eye(5)[n % 5]) for n in range(200)]
    weights = fit_probe("tokens", samples, [(0, 0), (0, 1)])[:, 0]
    logits = np.tensordot(weights, probe_features("tokens", attention(drawn=1, long=3)), 2)
    assert logits[1] > logits[0] and weights[-1].sum() < 0


def test_a_chunk_that_both_searches_like_beats_one_that_only_one_does():
    chunks = [
        ScoredChunk(("d", 1), *chunk)
        for chunk in [("words", 9, 0.1), ("both", 8, 0.8), ("sense", 0, 0.9), ("neither", 0, 0.5)]
    ]
    assert [chunk.text for chunk in fuse_ranks(chunks, 1.0)] == ["both", "words", "sense", "neither"]
