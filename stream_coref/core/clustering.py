"""Turns a finished dialog's links and pair scores into chains."""

from collections.abc import Callable

from stream_coref.core.state import DialogState

# Returns the ids of each chain's markables, or None when it gives up. Every markable with an entity is in one chain.
Clustering = Callable[[DialogState], list[list[int]] | None]


def connect_components(state: DialogState) -> list[list[int]]:
    """Join the live links and every other pair that is more likely coreferent than not."""
    import networkx  # slow to import, and not needed for a first result

    graph: networkx.Graph[int] = networkx.Graph()
    for id_, (entity, verdict) in enumerate(zip(state.entity_of, state.verdicts, strict=True)):
        if entity is None:
            continue
        graph.add_edge(id_, entity.mentions[0].id)
        for other, chance in verdict.evidence:
            partner = state.entity_of[other]
            if chance > 0.5 and partner is not None and not (entity.is_speaker or partner.is_speaker):
                graph.add_edge(id_, other)
    return [sorted(component) for component in networkx.connected_components(graph)]


def solve_ilp(state: DialogState) -> list[list[int]] | None:
    """Weigh all pair scores against each other, under transitivity."""
    from stream_coref.core.ilp import cluster_by_ilp  # scipy is slow to import

    return cluster_by_ilp(state)


CLUSTERINGS: dict[str, Clustering] = {"components": connect_components, "ilp": solve_ilp}
