import numpy as np
import pytest

from vera_retriever.heads.score import best_heads, coverage, midpoint, random_heads, spearman, ver_scores
from vera_retriever.model.geometry import grid_boxes
from vera_retriever.pages import Box


@pytest.mark.parametrize("seed", range(20))
def test_score_equals_the_papers_count_of_pixels(seed):
    rng = np.random.default_rng(seed)
    rows, columns, side = 3, 5, 8
    mask, boxes = np.zeros((rows * side, columns * side)), []
    for _ in range(rng.integers(1, 6)):
        (y0, y1), (x0, x1) = (np.sort(rng.choice(length + 1, 2, replace=False)) for length in mask.shape)
        mask[y0:y1, x0:x1] = 1
        boxes.append(Box(x0 / mask.shape[1], y0 / mask.shape[0], x1 / mask.shape[1], y1 / mask.shape[0]))
    shares = mask.reshape(rows, side, columns, side).mean(axis=(1, 3)).ravel()
    attention = rng.dirichlet(np.ones(rows * columns), size=4)

    covered = coverage(grid_boxes(rows, columns), boxes)

    assert covered == pytest.approx(shares, abs=1e-5)
    assert ver_scores(attention, covered) == pytest.approx(attention @ shares / mask.mean(), abs=1e-4)


def test_even_attention_scores_one_and_perfect_attention_the_inverse_share():
    attention = np.array([[0.25] * 4, [0, 1, 0, 0], [1, 0, 0, 0]])
    assert ver_scores(attention, np.array([0, 1, 0, 0])).tolist() == [1, 4, 0]


def test_heads_are_layer_then_head():
    scores = np.array([[1, 2, 9], [7, 3, 1]])
    assert best_heads(scores, 2) == [(0, 2), (1, 0)]
    assert midpoint(scores) == 5


def test_random_draws_repeat_and_differ():
    drawn = random_heads(32, 15, 5, 0, "Who?")
    assert drawn == random_heads(32, 15, 5, 0, "Who?")
    assert random_heads(32, 15, 5, 1, "Who?") != drawn != random_heads(32, 15, 5, 0, "When?")
    assert len(set(drawn)) == 5


def test_spearman_uses_ranks_and_shares_ties():
    rising = np.array([1.0, 2, 3, 4])
    assert spearman(rising, np.exp(rising)) == pytest.approx(1)
    assert spearman(rising, -rising) == pytest.approx(-1)
    assert spearman(rising, np.array([5, 5, 6, 7])) == pytest.approx(4.5 / (5 * 4.5) ** 0.5)
