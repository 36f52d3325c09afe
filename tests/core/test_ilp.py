from itertools import combinations
from math import log

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stream_coref
from stream_coref.core import ilp
from tests.support import play


def all_partitions(nodes):
    if not nodes:
        yield []
        return
    for rest in all_partitions(nodes[1:]):
        yield [[nodes[0]], *rest]
        for position, cluster in enumerate(rest):
            yield [*rest[:position], [nodes[0], *cluster], *rest[position + 1 :]]


def cost(clusters, chances):
    home = {node: number for number, cluster in enumerate(clusters) for node in cluster}
    return sum(-log(chance if home[a] == home[b] else 1 - chance) for (a, b), chance in chances.items())


@settings(max_examples=120)
@given(st.dictionaries(st.sampled_from(list(combinations(range(7), 2))), st.floats(0.02, 0.98), min_size=6))
def test_equals_brute_force(chances):
    found = ilp.partition(range(7), chances)
    assert sorted(node for cluster in found for node in cluster) == list(range(7))
    best = min(cost(clusters, chances) for clusters in all_partitions(list(range(7))))
    assert cost(found, chances) == pytest.approx(best, abs=1e-3)


def test_a_strong_no_breaks_the_weaker_link():
    assert sorted(ilp.partition(range(3), {(0, 1): 0.9, (1, 2): 0.6, (0, 2): 0.05})) == [[0, 1], [2]]


def test_gives_up_at_its_bound(monkeypatch):
    monkeypatch.setattr(ilp, "_MOST_PAIRS", 2)
    assert ilp.partition(range(3), {(0, 1): 0.9, (1, 2): 0.6, (0, 2): 0.05}) is None


def test_the_event_says_when_components_stand_in(monkeypatch):
    resolver = stream_coref.load(clustering="ilp")
    solved, bounded = resolver.open("x"), resolver.open("x")
    for dialog in solved, bounded:
        play(dialog, "customer: I ordered a lamp.", "agent: Has it arrived?")
    assert (solved.close().clustering, solved.close().fallback) == ("ilp", False)
    monkeypatch.setattr(ilp, "partition", lambda *_: None)
    assert (bounded.close().clustering, bounded.close().fallback) == ("components", True)
    assert bounded.close().chains == solved.close().chains
