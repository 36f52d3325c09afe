"""Turns one call's items into input events: joins Deepgram's fragments, and waits for AssemblyAI's formatting.

The functions are pure. A caller keeps one `Pending` for each call, and `release`s it when the call falls silent.
"""

from pydantic import BaseModel, ConfigDict

from stream_coref.events import Clause, End, Erase, Input
from stream_coref.formats.items import Item, Pause, Speech

_REMEMBERED = 200
_LONGEST_JOIN = 2000  # characters; noise can keep a pause from ever being heard


class Pending(BaseModel):
    """What a call is waiting on. It stays empty for all other formats. Store it as `model_dump()`."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    fragments: tuple[Clause, ...] = ()  # joined so far, one for each channel; their ids are "channel@start"
    draft: Clause | None = None
    starts: dict[str, int | None] = {}  # of the latest fragments and turns, by id, to know them when they come again

    @property
    def waiting(self) -> bool:
        return bool(self.fragments or self.draft)


def assemble(pending: Pending, item: Item) -> tuple[Pending, list[Input]]:
    """Take the call's next item, and return its new state and the events that are now due."""
    match item:
        case Clause():
            return pending, [item]
        case Speech(stage="whole"):
            return pending, [item.clause]
        case Speech(stage="fragment"):
            return _add_fragment(pending, item.clause)
        case Speech():
            return _add_turn(pending, item.clause, is_draft=item.stage == "draft")
        case Pause():
            due: list[Input] = [held for held in pending.fragments if (held.id or "").startswith(item.channel)]
            return pending.model_copy(update={"fragments": tuple(f for f in pending.fragments if f not in due)}), due
        case End():
            pending, due = release(pending)
            return pending, [*due, item]
        case Erase():
            return Pending(), [item]
    return pending, []


def release(pending: Pending) -> tuple[Pending, list[Input]]:
    """Stop waiting, and return the clauses that were held."""
    return Pending(starts=pending.starts), [*pending.fragments, *filter(None, [pending.draft])]


def _add_fragment(pending: Pending, fragment: Clause) -> tuple[Pending, list[Input]]:
    if fragment.id in pending.starts:
        return pending, []
    held = list(pending.fragments)
    due: list[Input] = []
    mine = next((clause for clause in held if _channel(clause) == _channel(fragment)), None)
    if mine is None:
        held.append(fragment)
    elif mine.speaker == fragment.speaker and len(mine.text) + len(fragment.text) < _LONGEST_JOIN:
        joined = {"text": f"{mine.text} {fragment.text}", "end_ms": fragment.end_ms}
        held[held.index(mine)] = mine.model_copy(update=joined)
    else:
        held[held.index(mine)] = fragment
        due.append(mine)
    return pending.model_copy(update={"fragments": tuple(held), "starts": _remember(pending, fragment)}), due


def _channel(fragment: Clause) -> str:
    return (fragment.id or "").rpartition("@")[0]


def _add_turn(pending: Pending, turn: Clause, *, is_draft: bool) -> tuple[Pending, list[Input]]:
    if pending.starts.get(turn.id or "", turn.start_ms) != turn.start_ms:  # another session counts from 0 too
        turn = turn.model_copy(update={"id": f"{turn.id}@{turn.start_ms}"})
    if is_draft and turn.id in pending.starts:
        return pending, []
    draft = pending.draft
    if is_draft:
        due: list[Input] = [draft] if draft else []
        draft = turn
    else:
        due = [draft, turn] if draft and draft.id != turn.id and turn.id not in pending.starts else [turn]
        draft = None if draft and (draft.id == turn.id or draft in due) else draft
    return pending.model_copy(update={"draft": draft, "starts": _remember(pending, turn)}), due


def _remember(pending: Pending, clause: Clause) -> dict[str, int | None]:
    return dict([*pending.starts.items(), (clause.id or "", clause.start_ms)][-_REMEMBERED:])
