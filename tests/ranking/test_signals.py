import numpy as np

from tests.evidence.test_passages import pool_of
from vera_retriever.ranking.chunks import ScoredChunk, fuse_ranks
from vera_retriever.ranking.clues import Clues
from vera_retriever.ranking.signals.attention import attention
from vera_retriever.ranking.signals.leads import leads
from vera_retriever.ranking.signals.words import words


def test_a_rare_word_counts_for_more_than_a_common_one():
    pool = pool_of("The ferry is red. The ferry is old. The ferry is slow. A dividend is paid.")
    matched = words(Clues("ferry dividends", pool, []))["words"]
    assert matched[3] > matched[0] == matched[1] > 0


def test_a_paragraph_named_by_the_best_one_is_a_lead():
    pool = pool_of(
        "The ferry was built by Quill.\n\n# Quill\n\nIt closed in 1990.\n\n# Tern\n\nIt opened in 1950."
    )
    clues = Clues("When did the ferry's builder close?", pool, [], first_scores=np.array([0.9, 0, 0, 0, 0.0]))
    named = leads(clues)["named_by_lead"]
    assert named[2] > 0.5 and named[4] == 0


def test_attention_is_measured_against_length_and_only_where_the_model_looked():
    pool = pool_of("Short one. This sentence is a good deal longer than the first one is. Never shown.")
    columns = attention(Clues("Which?", pool, [], attention={"page": np.array([0.5, 0.5, np.nan])}))
    assert columns["page_lift"][0] > 0 > columns["page_lift"][1]
    assert (columns["page_lift"][2], columns["page_shown"].tolist()) == (0, [True, True, False])


def test_a_chunk_that_both_searches_like_beats_one_that_only_one_does():
    chunks = [
        ScoredChunk(("d", 1), *chunk)
        for chunk in [("words", 9, 0.1), ("both", 8, 0.8), ("sense", 0, 0.9), ("neither", 0, 0.5)]
    ]
    assert [chunk.text for chunk in fuse_ranks(chunks, 1.0)] == ["both", "words", "sense", "neither"]
