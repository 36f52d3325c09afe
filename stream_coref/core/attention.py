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
_LATEST = 36
_FROM_STACK = 12  # entities
_OLDER = 12
_NAMES = 2  # of each, from its last few mentions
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
    """The latest mentions; then names of the latest other entities, on the stack or not; then any repeated noun."""
    found = _nominal(state, 0, 4 * _LATEST)[-_LATEST:]
    offered_from = found[0].id if found else len(state.markables)
    room = {True: _FROM_STACK, False: _OLDER}
    for entity in islice(reversed(state.recent_entities), _SEARCHED):
        if entity.mentions[0].id < offered_from and entity.latest_named is not None:
            latest = entity.mentions[-4 * _NAMES :]
            names = [m for m in latest if not m.is_pronoun and m.id < offered_from] or [entity.latest_named]
            if room[on_stack := is_on_stack(state, names[-1])]:
                room[on_stack] -= 1
                found += names[-_NAMES:]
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
