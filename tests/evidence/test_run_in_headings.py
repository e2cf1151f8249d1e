import numpy as np

from vera_retriever.evidence.passages import fused_passages
from vera_retriever.pages import Box, Page, Row
from vera_retriever.units.pool import Pool


def test_a_clauses_run_in_heading_is_quoted_with_its_first_sentence():
    text = "8.2 Applicable Law. The laws of Ohio apply. Its courts decide."
    row = Row(text, Box(0.1, 0.1, 0.9, 0.12), section=("8.2 Applicable Law",))
    pool = Pool.of([("d", 1)], {("d", 1): Page(1, "1", 600, 800, (row,))})
    [best] = fused_passages(pool, np.array([0.9, 0.01, 0.01]), 1)
    assert best.text == "8.2 Applicable Law. The laws of Ohio apply."
