"""Attentional state: which earlier markables are available as antecedents (Stent and Bangalore 2010).

Each model is a function of the state and of the markables about to be resolved. It returns earlier markables in
order; a scorer also considers those about to be resolved, for each other.
"""

from collections.abc import Callable, Sequence
from itertools import islice

from stream_coref.core.analysis import Markable
from stream_coref.core.state import DialogState

Attention = Callable[[DialogState, Sequence[Markable]], list[Markable]]

CACHE_TURNS = 4  # besides the current one
_REACH = 1000  # markables; keeps the cost of a clause bounded in a call of any length
_NON_NOMINAL_REACH = 5  # clauses

# What `combined` takes from each source.
_FROM_CACHE = 20
_FROM_STACK = 16
_OLDER = 16
_NON_NOMINAL = 8
_PER_HEAD = 3
_SEARCHED = 80


def cache_start(state: DialogState) -> int:
    """The id of the first markable in the cache."""
    return state.clauses[state.turn_starts[max(0, len(state.turn_starts) - 1 - CACHE_TURNS)]].first_markable


def is_on_stack(state: DialogState, markable: Markable) -> bool:
    segments = state.clauses[markable.clause].segments
    return bool(segments) and segments[-1] in state.clauses[-1].segments


def attend_all(state: DialogState, _: Sequence[Markable]) -> list[Markable]:
    """Everything said."""
    return _with_non_nominal(state, _nominal(state, 0, _REACH))


def attend_cache(state: DialogState, _: Sequence[Markable]) -> list[Markable]:
    """This turn and the four before it."""
    return _with_non_nominal(state, _nominal(state, cache_start(state), _REACH))


def attend_stack(state: DialogState, _: Sequence[Markable]) -> list[Markable]:
    """The subtasks that are still open."""
    nominal = [m for segment in state.clauses[-1].segments for m in state.by_segment.get(segment, [])[-_REACH:]]
    return _with_non_nominal(state, nominal)


def attend_combined(state: DialogState, pending: Sequence[Markable]) -> list[Markable]:
    """The cache; then one name for each of the latest other entities, on the stack or not; then any repeated noun."""
    found = _nominal(state, cache_start(state), _SEARCHED)[-_FROM_CACHE:]
    offered = {markable.id for markable in found}
    room = {True: _FROM_STACK, False: _OLDER}
    for entity in islice(reversed(state.recent_entities), _SEARCHED):
        name = entity.latest_named
        if name is not None and name.id not in offered and room[on_stack := is_on_stack(state, name)]:
            room[on_stack] -= 1
            found.append(name)
    for markable in pending:
        found += state.by_head.get(markable.head, [])[-_PER_HEAD:]
    return _with_non_nominal(state, found)


def _nominal(state: DialogState, first: int, reach: int) -> list[Markable]:
    recent = state.markables[max(first, len(state.markables) - reach) :]
    return [m for m in recent if m.kind == "np" and m.person == 3 and state.entity_of[m.id] is not None]


def _with_non_nominal(state: DialogState, nominal: list[Markable]) -> list[Markable]:
    """Verb phrases and sentences fade within a few clauses, under every model."""
    first = state.clauses[max(0, len(state.clauses) - 1 - _NON_NOMINAL_REACH)].first_markable
    recent = state.markables[max(first, len(state.markables) - _SEARCHED) :]
    by_id = {m.id: m for m in (*nominal, *[m for m in recent if m.kind != "np"][-_NON_NOMINAL:])}
    return [by_id[id_] for id_ in sorted(by_id)]


ATTENTIONS: dict[str, Attention] = {
    "combined": attend_combined,
    "stack": attend_stack,
    "cache": attend_cache,
    "all": attend_all,
}
