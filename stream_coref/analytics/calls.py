"""Folds a dialog's events into what the page shows. The report and the live page share it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from stream_coref.analytics import topics
from stream_coref.analytics.published import Chain, Chains, Clause, Event, Link, Mention, Place


class Drawing(NamedTuple):
    """A call as JSON values."""

    summary: dict[str, Any]  # for the list of calls
    transcript: dict[str, Any]


@dataclass(slots=True)
class _Entity:
    label: str | None = None
    type: str | None = None
    forms: set[topics.Form] = field(default_factory=set)
    mentions: int = 0
    number: int | None = None  # of its chain; a speaker or a single mention has none


class Call:
    """Takes repeats in its stride, and a call that was joined halfway."""

    def __init__(self, dialog_id: str) -> None:
        self.dialog_id = dialog_id
        self.ended = False
        self.event_ids: set[str] = set()
        self._clauses: dict[int, Clause] = {}
        self._links: dict[Place, Link] = {}
        self._chains: list[Chain] = []

    def is_superseded_by(self, event: Event) -> bool:
        """Whether the event tells one of its clauses anew, and so belongs to a later call under the same id."""
        if not isinstance(event, Link | Clause) or (isinstance(event, Clause) and event.part):
            return False
        return event.clause in self._clauses and event.id not in self.event_ids

    def add(self, event: Event) -> bool:
        """Take in an event, and tell whether it was news."""
        if event.id in self.event_ids:
            return False
        self.event_ids.add(event.id)
        match event:
            case Link():
                self._links[event.mention.place] = event
            case Clause() if begun := self._clauses.get(event.clause):
                whole = replace(begun, mentions=begun.mentions + event.mentions, edits=begun.edits + event.edits)
                self._clauses[event.clause] = whole
            case Clause():
                self._clauses[event.clause] = event
                self.ended = False
            case Chains():
                self._chains += event.chains
                self.ended = True
        return True

    def draw(self) -> Drawing:
        mentions, entities = self._gather()
        marks: dict[int, list[dict[str, Any]]] = {}
        chained = []  # in the order of their second mentions, so that numbers and colours hold still as a call grows
        for place in sorted(mentions, key=lambda place: (place[0], place[1], -place[2])):  # the outer one first
            mention, id_ = mentions[place]
            marks.setdefault(mention.clause, []).append(self._draw_mention(mention, id_))
            if id_ is not None:
                entity = entities.setdefault(id_, _Entity())
                entity.forms.add(topics.form_of(mention))
                entity.mentions += 1
                if entity.mentions == 2:
                    chained.append(entity)
        for number, entity in enumerate((entity for entity in chained if "speaker" not in entity.forms), 1):
            entity.number = number
        entities = {id_: entity for id_, entity in entities.items() if entity.mentions}

        clauses = []
        final_ids: dict[str | None, str | None] = {}
        for number, clause in sorted(self._clauses.items()):
            final_ids |= {live.entity: mentions[live.place][1] for live in clause.mentions}
            focus = [id_ for id_ in dict.fromkeys(final_ids.get(id_, id_) for id_ in clause.focus) if id_ in entities]
            clauses.append(_draw_clause(clause, marks.get(number, []), focus))
        return Drawing(
            {"id": self.dialog_id, "ended": self.ended, "clauses": len(clauses), "topics": _rank_topics(entities)},
            {"clauses": clauses, "entities": [_draw_entity(*item) for item in entities.items()]},
        )

    def _gather(self) -> tuple[dict[Place, tuple[Mention, str | None]], dict[str, _Entity]]:
        """Each mention with its entity's id, and the entities. The chains have the last word."""
        # A verb phrase or sentence is listed by no clause: it becomes a mention when a link points to it.
        mentions: dict[Place, tuple[Mention, str | None]] = {
            link.antecedent.place: (link.antecedent, link.entity) for link in self._links.values()
        }
        entities = {}
        for _, clause in sorted(self._clauses.items()):
            for live in clause.mentions:
                if live.entity is not None:
                    entities[live.entity] = _Entity(live.label, live.type)
                if live.entity is not None or live.place not in mentions:
                    mentions[live.place] = live, live.entity
        for chain in self._chains:
            entities[chain.entity] = _Entity(chain.label, chain.type)
            for mention in chain.mentions:
                mentions[mention.place] = mentions.get(mention.place, (mention,))[0], chain.entity
        return mentions, entities

    def _draw_mention(self, mention: Mention, entity: str | None) -> dict[str, Any]:
        mark = {
            "start": mention.start,
            "end": mention.end,
            "kind": mention.kind,
            "entity": entity,
            "status": getattr(mention, "status", "new"),
        }
        if link := self._links.get(mention.place):
            mark |= {"antecedent": link.antecedent.place, "confidence": round(link.confidence, 3)}
        return mark


def _draw_clause(clause: Clause, marks: list[dict[str, Any]], focus: list[str]) -> dict[str, Any]:
    return {
        "number": clause.clause,
        "speaker": clause.speaker,
        "text": clause.text,
        "start_ms": clause.start_ms,
        "mentions": marks,
        "edits": [(edit.start, edit.end, edit.text) for edit in clause.edits if edit.text is not None],
        "acts": clause.dialog_acts,
        "stack": clause.task_stack,
        "focus": focus,
    }


def _draw_entity(id_: str, entity: _Entity) -> dict[str, Any]:
    is_speaker = "speaker" in entity.forms
    return {"id": id_, "label": entity.label, "type": entity.type, "speaker": is_speaker, "number": entity.number}


def _rank_topics(entities: dict[str, _Entity]) -> list[str]:
    """The most mentioned first."""
    mentions: Counter[str] = Counter()
    for entity in entities.values():
        if topics.is_topic(entity.type, entity.forms) and (name := topics.name_of(entity.label)):
            mentions[name] += entity.mentions
    return sorted(mentions, key=lambda name: (-mentions[name], name))
