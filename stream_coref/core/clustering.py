"""Turns a finished dialog's links and pair scores into chains."""

from collections import defaultdict
from collections.abc import Callable

from stream_coref.core.state import DialogState, Entity

# Returns the ids of each chain's markables, or None when it gives up. Every markable with an entity is in one chain.
Clustering = Callable[[DialogState], list[list[int]] | None]


def connect_components(state: DialogState) -> list[list[int]]:
    """Join the live links and every other pair that is more likely coreferent than not."""
    import networkx  # slow to import, and not needed for a first result

    chains: defaultdict[Entity, list[int]] = defaultdict(list)
    graph: networkx.Graph[Entity] = networkx.Graph()
    for id_, (entity, verdict) in enumerate(zip(state.entity_of, state.verdicts, strict=True)):
        if entity is None:
            continue
        chains[entity].append(id_)
        for other, chance in verdict.evidence:
            partner = state.entity_of[other]
            if chance > 0.5 and partner and partner is not entity and not (entity.is_speaker or partner.is_speaker):
                graph.add_edge(entity, partner)
    for first, *others in networkx.connected_components(graph):
        chains[first] += [id_ for entity in others for id_ in chains.pop(entity)]
    return sorted(map(sorted, chains.values()))


def solve_ilp(state: DialogState) -> list[list[int]] | None:
    """Weigh all pair scores against each other, under transitivity."""
    from stream_coref.core.ilp import cluster_by_ilp  # scipy is slow to import

    return cluster_by_ilp(state)


CLUSTERINGS: dict[str, Clustering] = {"components": connect_components, "ilp": solve_ilp}
