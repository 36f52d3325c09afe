"""Words the state as events."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import reduce
from itertools import islice
from operator import attrgetter

from stream_coref.core.aliases import Aliases
from stream_coref.core.analysis import Analysis, Markable
from stream_coref.core.attention import cache_start
from stream_coref.core.naming import more_telling
from stream_coref.core.rewriting import apply_edits, find_edits
from stream_coref.core.speakers import side_of
from stream_coref.core.state import DialogState, Entity
from stream_coref.events import Chain, Clause, Link, ResolvedClause, ResolvedMention, Status

_FOCUS_SIZE = 5
_LONGEST_LABEL = 120
_OTHER_SIDE: dict[str | None, str] = {"agent": "customer", "customer": "agent"}


class Reporter:
    def __init__(self, dialog_id: str, state: DialogState, aliases: Aliases, rewrite_threshold: float) -> None:
        self._dialog_id = dialog_id
        self._state = state
        self._aliases = aliases
        self._rewrite_threshold = rewrite_threshold

    def report_clause(self, digest: str, clause: Clause, analysis: Analysis) -> ResolvedClause:
        """Describe the state's latest clause."""
        state = self._state
        mentions: list[ResolvedMention] = []
        links: list[Link] = []
        for markable in analysis.markables:
            if markable.kind != "np" and clause.mentions is None:
                continue  # a mere candidate, until something refers to it
            entity, verdict = state.entity_of[markable.id], state.verdicts[markable.id]
            place = markable.clause, markable.start, markable.end, markable.text, markable.kind
            if entity is None:
                status: Status = "non_referring" if markable.kind == "np" else "new"
                mentions.append(ResolvedMention(*place, None, None, None, status))
                continue
            label, type_ = self._describe(entity, entity.name or markable)
            antecedent = self._find_antecedent(markable, entity)
            status = "linked" if antecedent else "unresolved" if verdict.outcome == "unresolved" else "new"
            members = tuple([member.id for member in entity.members])
            mentions.append(ResolvedMention(*place, entity.id, label, type_, status, members))
            if antecedent:
                links.append(
                    Link(
                        id=f"{digest}-link-{len(links)}",
                        dialog_id=self._dialog_id,
                        mention=markable.mention(),
                        antecedent=antecedent.mention(),
                        entity=entity.id,
                        label=label,
                        confidence=verdict.confidence,
                    )
                )
        edits = find_edits(state, analysis, self._rewrite_threshold)
        return ResolvedClause(
            id=f"{digest}-clause",
            dialog_id=self._dialog_id,
            clause=len(state.clauses) - 1,
            speaker=clause.speaker,
            text=clause.text,
            source_id=clause.id,
            start_ms=clause.start_ms,
            end_ms=clause.end_ms,
            mentions=tuple(mentions),
            dialog_acts=state.clauses[-1].dialog_acts,
            task_stack=state.clauses[-1].task_stack,
            focus=self._find_focus(),
            rewrite=apply_edits(clause.text, edits),
            edits=tuple(edits),
            links=links,
        )

    def report_chains(self, clusters: Sequence[Sequence[int]]) -> tuple[Chain, ...]:
        """Each chain keeps the id of a live entity in it. Where clustering split one, its later parts get a suffix."""
        state = self._state
        chains = []
        parts: dict[Entity, int] = {}
        for cluster in sorted(map(sorted, clusters)):
            markables = [state.markables[id_] for id_ in cluster]
            entities = [entity for id_ in cluster if (entity := state.entity_of[id_]) is not None]
            entity = next((entity for entity in entities if entity.is_speaker), entities[0])
            part = parts[entity] = parts.get(entity, 0) + 1
            label, type_ = self._describe(entity, reduce(more_telling, markables))
            id_ = entity.id if part == 1 else f"{entity.id}.{part}"
            chains.append(Chain(id_, label, type_, tuple(markable.mention() for markable in markables)))
        return tuple(chains)

    def _describe(self, entity: Entity, name: Markable) -> tuple[str, str]:
        """The entity's label and type."""
        if name.is_pronoun and (named := [(m, m.name) for m in entity.members if m.name and not m.name.is_pronoun]):
            labels, types = zip(*(self._describe(*member) for member in named), strict=True)
            return " and ".join(labels)[:_LONGEST_LABEL], types[0]
        label = self._aliases.name_of(name) or name.text[:_LONGEST_LABEL]
        if not entity.is_speaker:
            return label, name.type
        if name.is_pronoun or name.form == "placeholder":
            label = entity.speaker or _OTHER_SIDE.get(side_of(self._state.clauses[0].speaker), "addressee")
        return label, "person"

    def _find_antecedent(self, markable: Markable, entity: Entity) -> Markable | None:
        antecedent = self._state.verdicts[markable.id].antecedent
        if antecedent is not None:
            return self._state.markables[antecedent]
        position = bisect_left(entity.mentions, markable.id, key=attrgetter("id"))
        return entity.mentions[position - 1] if position else None

    def _find_focus(self) -> tuple[str, ...]:
        """The entities of the cache that were mentioned last, apart from the speakers; the latest first."""
        first = cache_start(self._state)
        latest = islice(reversed(self._state.recent_entities), 2 * _FOCUS_SIZE)
        salient = [e.id for e in latest if e.latest_named and not e.is_speaker and e.mentions[-1].id >= first]
        return tuple(salient[:_FOCUS_SIZE])
