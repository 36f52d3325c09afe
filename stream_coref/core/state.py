"""All that a dialog has said so far, and what it was taken to mean.

The state only grows: `begin` opens a clause, then `add` files each of its markables under a verdict. Neither consults
a model, so the same records always rebuild the same state.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from stream_coref.core.analysis import Markable, Verdict
from stream_coref.core.naming import more_telling
from stream_coref.core.speakers import find_addressee

_ADDRESSEES_CONSIDERED = 8


@dataclass(slots=True, eq=False)
class Entity:
    number: int
    mentions: list[Markable] = field(default_factory=list)
    name: Markable | None = None  # its most telling mention
    latest_named: Markable | None = None  # its latest mention that is no pronoun
    is_speaker: bool = False
    speaker: str | None = None  # unknown for an addressee who has not spoken yet
    pronouns: frozenset[str] = frozenset()  # the genders and numbers of the pronouns used for it
    times_subject: int = 0
    members: tuple["Entity", ...] = ()  # of a group that only a plural pronoun has named

    @property
    def id(self) -> str:
        return f"e{self.number}"

    def add(self, markable: Markable) -> None:
        self.mentions.append(markable)
        self.name = more_telling(self.name, markable) if self.name else markable
        self.times_subject += markable.function == "nsubj"
        if not markable.is_pronoun:
            self.latest_named = markable
        elif markable.form == "pronoun":
            self.pronouns |= {"plural" if markable.number == "plural" else markable.gender}


class Utterance(NamedTuple):
    """A clause's place in the dialog's structure."""

    speaker: str
    text: str
    turn: int
    first_markable: int
    dialog_acts: tuple[str, ...]
    task_stack: tuple[str, ...]
    segments: tuple[int, ...]  # an id for each level of the stack, so that two subtasks of one label stay apart
    stack_actions: int  # pushes and pops since the dialog began


class DialogState:
    def __init__(self) -> None:
        self.clauses: list[Utterance] = []
        self.turn_starts: list[int] = []  # the first clause of each turn
        # One item for each markable:
        self.markables: list[Markable] = []
        self.verdicts: list[Verdict] = []
        self.entity_of: list[Entity | None] = []
        # Ways into them, for attention:
        self.recent_entities: dict[Entity, None] = {}  # the latest last
        self.by_segment: defaultdict[int, list[Markable]] = defaultdict(list)
        self.by_head: defaultdict[str, list[Markable]] = defaultdict(list)
        self._speakers: dict[str, Entity] = {}  # the latest last
        self._unheard = Entity(1, is_speaker=True)  # whoever speaks next, for a "you" that comes before they do
        self._entities = 1
        self._segments = 0
        self.speaker = self.addressee = self._unheard

    def starts_turn(self, speaker: str) -> bool:
        return not self.clauses or self.clauses[-1].speaker != speaker

    def number(self, markables: Iterable[Markable]) -> list[Markable]:
        """Give the markables of the clause that comes next their ids."""
        clause = len(self.clauses)
        return [Markable(id_, clause, *markable[2:]) for id_, markable in enumerate(markables, len(self.markables))]

    def begin(self, speaker: str, text: str, dialog_acts: tuple[str, ...], task_stack: tuple[str, ...]) -> None:
        """Open the next clause."""
        if self.starts_turn(speaker):
            self.turn_starts.append(len(self.clauses))
            self._give_floor(speaker)
        turn, first = len(self.turn_starts) - 1, len(self.markables)
        segments, actions = self._move_stack(task_stack)
        self.clauses.append(Utterance(speaker, text, turn, first, dialog_acts, task_stack, segments, actions))

    def add(self, markable: Markable, verdict: Verdict) -> None:
        """File the open clause's next markable."""
        entity = self._find_entity(markable, verdict)
        self.markables.append(markable)
        self.verdicts.append(verdict)
        self.entity_of.append(entity)
        if entity is None:
            return
        entity.add(markable)
        if markable.person == 3:
            self.recent_entities.pop(entity, None)
            self.recent_entities[entity] = None
            if segments := self.clauses[-1].segments:
                self.by_segment[segments[-1]].append(markable)
            if not markable.is_pronoun:
                self.by_head[markable.head].append(markable)

    def _find_entity(self, markable: Markable, verdict: Verdict) -> Entity | None:
        if verdict.outcome == "speaker":
            return self.speaker
        if verdict.outcome == "addressee":
            return self.addressee
        if verdict.outcome == "group":
            group = self._new_entity()
            group.members = tuple(member for id_ in verdict.members if (member := self.entity_of[id_]))
            return group
        if verdict.antecedent is None:
            return self._new_entity() if markable.kind == "np" and verdict.outcome != "non_referring" else None
        entity = self.entity_of[verdict.antecedent]
        if entity is None:  # a verb phrase or sentence becomes an entity by being referred to
            entity = self.entity_of[verdict.antecedent] = self._new_entity()
            entity.add(self.markables[verdict.antecedent])
        return entity

    def _new_entity(self, *, is_speaker: bool = False) -> Entity:
        self._entities += 1
        return Entity(self._entities, is_speaker=is_speaker)

    def _give_floor(self, speaker: str) -> None:
        entity = self._speakers.pop(speaker, None)
        if entity is None:
            entity, self._unheard = self._unheard, self._new_entity(is_speaker=True)
            entity.speaker = speaker
        addressee = find_addressee(speaker, islice(reversed(self._speakers), _ADDRESSEES_CONSIDERED))
        self.speaker = self._speakers[speaker] = entity
        self.addressee = self._unheard if addressee is None else self._speakers[addressee]

    def _move_stack(self, stack: tuple[str, ...]) -> tuple[tuple[int, ...], int]:
        """Pop to what `stack` shares with the clause before, and push a new segment for each further level."""
        last = self.clauses[-1] if self.clauses else Utterance("", "", 0, 0, (), (), (), 0)
        kept = 0
        while kept < min(len(stack), len(last.task_stack)) and stack[kept] == last.task_stack[kept]:
            kept += 1
        pushed = range(self._segments, self._segments + len(stack) - kept)
        self._segments += len(pushed)
        return (*last.segments[:kept], *pushed), last.stack_actions + len(last.segments) - kept + len(pushed)
