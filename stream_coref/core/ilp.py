"""Clustering as an integer linear program with transitivity (Stent and Bangalore 2010).

Minimise the sum of -log(p)x - log(1-p)(1-x) over scored pairs, where x says that a pair corefers. A pair that was never
scored costs nothing either way and needs no variable; transitivity then reads: no pair is kept apart while a path of
joined pairs connects it. Those constraints are added only when a solution breaks them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from math import log

import networkx
import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array

from stream_coref.core.state import DialogState

Pair = tuple[int, int]

# Work is counted, never timed, so that the same dialog always gives the same chains.
_MOST_PAIRS = 5000  # in one connected part
_MOST_ROUNDS = 30
_MOST_BRANCHES = 200
_LIVE_LINK = 0.55  # a link that went out on less than even odds still counts in favour


def cluster_by_ilp(state: DialogState) -> list[list[int]] | None:
    """The speakers' chains follow from rules, so they are kept as they are."""
    speakers: defaultdict[int, list[int]] = defaultdict(list)
    free: set[int] = set()
    chances: dict[Pair, float] = {}
    for id_, (entity, verdict) in enumerate(zip(state.entity_of, state.verdicts, strict=True)):
        if entity is not None and entity.is_speaker:
            speakers[entity.number].append(id_)
        elif entity is not None:
            free.add(id_)
            scored = dict(verdict.evidence)
            if verdict.antecedent is not None:
                scored[verdict.antecedent] = max(scored.get(verdict.antecedent, verdict.confidence), _LIVE_LINK)
            chances.update({(other, id_): chance for other, chance in scored.items() if other in free})
    clusters = partition(sorted(free), chances)
    return None if clusters is None else [*speakers.values(), *clusters]


def partition(nodes: Iterable[int], chances: Mapping[Pair, float]) -> list[list[int]] | None:
    """The best partition, or None if the bound on work is hit."""
    # Nothing is gained by joining two parts that no likely pair connects, so each is solved alone.
    likely = _join(nodes, (pair for pair, chance in chances.items() if chance > 0.5))
    parts = [sorted(part) for part in networkx.connected_components(likely)]
    part_of = {node: number for number, part in enumerate(parts) for node in part}
    costs: list[dict[Pair, float]] = [{} for _ in parts]
    for (a, b), chance in chances.items():
        if part_of[a] == part_of[b]:
            costs[part_of[a]][a, b] = log((1 - chance + 1e-6) / (chance + 1e-6))
    clusters = []
    for part, own in zip(parts, costs, strict=True):
        solved = _solve(part, own)
        if solved is None:
            return None
        clusters += solved
    return clusters


def _solve(nodes: list[int], costs: dict[Pair, float]) -> list[list[int]] | None:
    if all(cost < 0 for cost in costs.values()):
        return [nodes]
    if len(costs) > _MOST_PAIRS:
        return None
    columns = {pair: column for column, (a, b) in enumerate(costs) for pair in ((a, b), (b, a))}
    objective = np.array(list(costs.values()))
    joined = objective < 0
    entries: list[tuple[int, int, int]] = []  # coefficient, row, column
    limits: list[int] = []
    for _ in range(_MOST_ROUNDS):
        graph = _join(nodes, (pair for pair in costs if joined[columns[pair]]))
        clusters = [sorted(cluster) for cluster in networkx.connected_components(graph)]
        cluster_of = {node: number for number, cluster in enumerate(clusters) for node in cluster}
        broken = [(a, b) for a, b in costs if not joined[columns[a, b]] and cluster_of[a] == cluster_of[b]]
        if not broken:
            return clusters
        for pair in broken:
            path = list(pairwise(networkx.shortest_path(graph, *pair)))
            entries += [(-1, len(limits), columns[pair]), *((1, len(limits), columns[step]) for step in path)]
            limits.append(len(path) - 1)
        values, *place = zip(*entries, strict=True)
        constraints = LinearConstraint(coo_array((values, place), shape=(len(limits), len(costs))), ub=limits)
        # The relaxation is several times quicker to solve, and its optimum is nearly always whole.
        result = milp(objective, bounds=(0, 1), constraints=constraints)
        if result.success and not np.allclose(result.x, result.x.round()):
            options = {"node_limit": _MOST_BRANCHES, "mip_rel_gap": 0}
            result = milp(objective, integrality=1, bounds=(0, 1), constraints=constraints, options=options)
        if not result.success:
            return None
        joined = result.x > 0.5
    return None


def _join(nodes: Iterable[int], pairs: Iterable[Pair]) -> "networkx.Graph[int]":
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(pairs)
    return graph
