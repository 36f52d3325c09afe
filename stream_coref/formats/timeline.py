"""Puts a whole call in time order, with each utterance once and in its last revision."""

from collections.abc import Sequence
from typing import NamedTuple

from stream_coref.events import Clause, End, Input
from stream_coref.formats.assembly import Pending, assemble, release
from stream_coref.formats.items import Correction, Item, Speech

_DAY_MS = 86_400_000


class _Heard(NamedTuple):
    order: tuple[int, ...]
    place: str
    clause: Clause


def arrange(entries: Sequence[tuple[str, Item]]) -> list[tuple[str, Input]]:
    """The call's events, each with its place. Our own events stay as they are: `seq` orders those."""
    if not any(isinstance(item, Speech) for _, item in entries):
        return [(place, item) for place, item in entries if isinstance(item, Input)]
    speakers = {item.utterance: item.speaker for _, item in entries if isinstance(item, Correction)}
    events: list[tuple[str, Input]] = []
    for _, place, clause in sorted(_drop_repeats(_assemble(entries)), key=lambda heard: heard.order):
        speaker = speakers.get(clause.id or "", clause.speaker)
        events.append((place, clause.model_copy(update={"speaker": speaker, "seq": None})))
    last = [(place, item) for place, item in entries if isinstance(item, Input) and not isinstance(item, Clause)]
    return events + sorted(last, key=lambda entry: isinstance(entry[1], End))


def _assemble(entries: Sequence[tuple[str, Item]]) -> list[_Heard]:
    pending = Pending()
    clauses: list[tuple[str, Input]] = []
    for place, item in entries:
        pending, due = assemble(pending, item)
        clauses += [(place, event) for event in due]
    clauses += [(entries[-1][0], event) for event in release(pending)[1]]

    spoken = [item for _, item in entries if isinstance(item, Speech)]
    sessions = {session: rank for rank, session in enumerate(dict.fromkeys(speech.session for speech in spoken))}
    # A joined clause has the id of its first fragment; a whole one is the very object that was read.
    sources = {key: speech for speech in spoken for key in (id(speech.clause), speech.clause.id) if key is not None}
    starts = [speech.clause.start_ms for speech in spoken if speech.clause.start_ms is not None]
    past_midnight = bool(starts) and max(starts) < _DAY_MS and max(starts) - min(starts) > 0.75 * _DAY_MS
    heard: list[_Heard] = []
    for place, clause in clauses:
        if isinstance(clause, Clause):
            source = sources.get(id(clause)) or sources.get(clause.id or "") or Speech(clause)
            start = clause.start_ms if starts else source.row
            if past_midnight and start is not None and start < _DAY_MS // 2:  # these are times of day
                start += _DAY_MS
            position = start if clause.seq is None else clause.seq
            if source.order is not None or position is not None:
                order = (sessions.get(source.session, 0), *(source.order or (position or 0,)))
            else:
                order = heard[-1].order if heard else ()  # with no time, it stays behind its neighbour
            heard.append(_Heard(order, place, clause))
    return heard


def _drop_repeats(heard: list[_Heard]) -> list[_Heard]:
    kept: dict[object, _Heard] = {}
    for number, new in enumerate(heard):
        clause = new.clause
        if clause.id is None:
            # Two equal answers can share a time that is rounded to the second or the minute.
            is_exact = clause.seq is not None or clause.end_ms is not None or (clause.start_ms or 0) % 1000
            kept.setdefault(clause if is_exact else number, new)
        elif clause.id not in kept or _revises(clause, kept[clause.id].clause):
            kept[clause.id] = new._replace(order=new.order if clause.id not in kept else kept[clause.id].order)
        else:  # the id was used twice, and the engine would take the second for a redelivery
            kept.setdefault(
                clause, new._replace(clause=clause.model_copy(update={"id": f"{clause.id[:240]}#{number}"}))
            )
    return list(kept.values())


def _revises(new: Clause, old: Clause) -> bool:
    if new.speaker != old.speaker:
        return False
    if new.start_ms is None or old.start_ms is None:
        return new.text == old.text
    overlaps = new.start_ms < (old.end_ms or old.start_ms) and old.start_ms < (new.end_ms or new.start_ms)
    return overlaps or new.start_ms == old.start_ms
