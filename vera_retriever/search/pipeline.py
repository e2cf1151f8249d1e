"""A search, from top to bottom. An index, both rerankers, evaluation and fitting all run this."""

from vera_retriever.evidence.passages import fused_passages
from vera_retriever.models import Models
from vera_retriever.ranking import ranker
from vera_retriever.ranking.clues import Clues
from vera_retriever.ranking.columns import AFTER_FIRST_SCORES, FIRST_ROUND, SECOND_ROUND, columns_of
from vera_retriever.search.findings import Findings
from vera_retriever.search.looks import choose_to_reread, look_at_pages, reread
from vera_retriever.search.shortlist import Collection, speaks_english

QUOTED_FROM = 0.4
"""A small model is as ready to copy from a weak look-alike as from the best passage."""


def search(
    question: str, k: int, collection: Collection, models: Models, answering: bool = False
) -> Findings:
    """The `k` best passages. `answering` keeps what the model read, for an answer to resume from."""
    # Text search picks a few pages, whose sentences, table rows and figures then compete.
    shortlist = collection.shortlist(question, k, models)
    if not shortlist.pool.units:
        return Findings.of(collection.pages)
    clues = Clues(question, shortlist.pool, shortlist.chunks, shortlist.named)
    english, attention = speaks_english(question, shortlist.chunks), models.settings.attention

    # The heads look at the best pages, and every unit gets a first score.
    heat = look_at_pages(clues, collection.pages, shortlist.looked_at, models, answering)
    columns = columns_of(FIRST_ROUND, clues)
    clues.first_scores = ranker.score(columns, english, attention, second=False)
    columns |= columns_of(AFTER_FIRST_SCORES, clues)

    # The best units are read again as text, and scored anew.
    if english:
        reread(clues, choose_to_reread(clues.pool, columns), models)
        columns |= columns_of(SECOND_ROUND, clues)
    scores = ranker.score(columns, english, attention, second=True)

    passages = fused_passages(clues.pool, scores, k)
    return Findings.of(collection.pages, passages, heat, shortlist.looked_at, QUOTED_FROM)
