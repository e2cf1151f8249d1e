import random
from itertools import combinations

import pytest

from vera_retriever.documents.rects import Nearby, cluster, holds, touches


def scattered(draw, count, sizes):
    corners = [(draw.uniform(-100, 3000), draw.uniform(-100, 3000)) for _ in range(count)]
    return [(x, y, x + draw.choice(sizes), y + draw.choice(sizes)) for x, y in corners]


@pytest.mark.parametrize("seed", range(4))
def test_nearby_finds_what_a_search_of_everything_finds(seed):
    draw = random.Random(seed)
    rects = scattered(draw, 300, [0, 5, 64, 300, 4000])
    nearby = Nearby(rects, lambda rect: rect)
    for place in scattered(draw, 60, [0, 20, 500, 5000]):
        reach = draw.choice([0, 70])
        assert nearby(place, reach) == [rect for rect in rects if touches(place, rect, reach)]


@pytest.mark.parametrize("seed", range(4))
def test_clusters_hold_every_rectangle_and_stand_apart(seed):
    rects = scattered(random.Random(seed), 200, [1, 10, 90])
    groups = cluster(rects, 15)
    assert 20 < len(groups) < len(rects)
    assert all(sum(holds(group, rect) for group in groups) == 1 for rect in rects)
    assert not any(touches(first, second, 15) for first, second in combinations(groups, 2))
