import random

from hipship.cxx.parse.include_graph import count_reachable, reachable


def test_counts_agree_with_a_search_from_each_start_through_cycles_too():
    draw, names = random.Random(1), [f"h{number}" for number in range(60)]
    edges = {name: draw.sample(names, draw.randrange(3)) for name in names}
    expected = {name: len(reachable([name], edges.__getitem__)) - 1 for name in names[:40]}
    assert count_reachable(names[:40], edges) == expected and len(set(expected.values())) > 3
