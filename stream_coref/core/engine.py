"""One dialog's state machine: clauses in, events out, and no I/O.

    clause -> analyse -> attention -> score -> state -> links, rewrite        at the end: cluster -> chains

Each clause leaves a `Record`. Replaying records rebuilds the dialog: their decisions stand as they were made, while
the analyser and scorer read the text again to rebuild their own memory. So state holds no vectors, and a dialog that
began under one model can go on under another.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Protocol

from stream_coref.core.aliases import Aliases
from stream_coref.core.analysis import Analysis, Markable, Record, Verdict
from stream_coref.core.attention import ATTENTIONS, Attention
from stream_coref.core.clustering import CLUSTERINGS, connect_components
from stream_coref.core.linking import Judge, Scorer, link_clause
from stream_coref.core.reporting import Reporter
from stream_coref.core.state import DialogState
from stream_coref.errors import InputError
from stream_coref.events import MAX_DIALOG_CLAUSES, Chains, Clause, ResolvedClause


class Analyser(Protocol):
    """Reads one dialog's clauses in order."""

    def analyse(self, clause: Clause, state: DialogState, known: Sequence[Markable] | None) -> Analysis:
        """Analyse the clause that follows `state`, keeping to the `known` markables where they are given."""
        ...


@dataclass(frozen=True, kw_only=True)
class Options:
    attention: str
    clustering: str
    rewrite_threshold: float
    aliases: Aliases


class Engine:
    def __init__(self, dialog_id: str, analyser: Analyser, scorer: Scorer, options: Options) -> None:
        self.dialog_id = dialog_id
        self.state = DialogState()
        self.records: list[Record] = []
        self._analyser = analyser
        self._scorer = _Overruled(scorer, options.aliases)
        self._options = options
        self._reporter = Reporter(dialog_id, self.state, options.aliases, options.rewrite_threshold)
        self._digest = blake2b(dialog_id.encode(), digest_size=12)  # of all input so far; event ids come from it

    def add(self, clause: Clause) -> ResolvedClause:
        """Resolve the next clause, and append its record to `records`."""
        self.check_room()
        analysis = self._analyser.analyse(clause, self.state, None)
        acts = analysis.dialog_acts if clause.dialog_acts is None else clause.dialog_acts
        stack = analysis.task_stack if clause.task_stack is None else clause.task_stack
        self._advance(clause, analysis, acts, stack, ATTENTIONS[self._options.attention])
        verdicts = tuple(self.state.verdicts[self.state.clauses[-1].first_markable :])
        self.records.append(Record(clause, tuple(analysis.markables), verdicts, acts, stack))
        return self._reporter.report_clause(self._digest.hexdigest(), clause, analysis)

    def check_room(self, promised: int = 0) -> None:
        """Raise unless one more clause fits, after those that the caller has accepted but not added yet."""
        if len(self.records) + promised >= MAX_DIALOG_CLAUSES:
            raise InputError(f"a dialog holds at most {MAX_DIALOG_CLAUSES:,} clauses; end it and use a new dialog_id")

    def replay(self, record: Record) -> None:
        """Take in a clause that was resolved before."""
        analysis = self._analyser.analyse(record.clause, self.state, record.markables)
        self._scorer.settled = {m.id: verdict for m, verdict in zip(record.markables, record.verdicts, strict=True)}
        # The verdicts stand, so no candidate needs scoring.
        self._advance(record.clause, analysis, record.dialog_acts, record.task_stack, lambda *_: [])
        self.records.append(record)

    def close(self, reason: str) -> Chains:
        """Cluster all that was said. The state stays as it is."""
        clusters = CLUSTERINGS[self._options.clustering](self.state)
        return Chains(
            id=f"{self._digest.hexdigest()}-chains",
            dialog_id=self.dialog_id,
            reason=reason,
            clustering="components" if clusters is None else self._options.clustering,
            fallback=clusters is None,
            chains=self._reporter.report_chains(connect_components(self.state) if clusters is None else clusters),
        )

    def _advance(
        self, clause: Clause, analysis: Analysis, acts: tuple[str, ...], stack: tuple[str, ...], attend: Attention
    ) -> None:
        self.state.begin(clause.speaker, clause.text, acts, stack)
        link_clause(self.state, analysis, attend, self._scorer)
        self._digest.update(clause.model_dump_json(exclude_none=True).encode())


class _Overruled:
    """A scorer that yields to verdicts on record and to the user's aliases."""

    def __init__(self, scorer: Scorer, aliases: Aliases) -> None:
        self.settled: dict[int, Verdict] = {}
        self._scorer = scorer
        self._aliases = aliases
        self._latest_by_alias: dict[str, Markable] = {}

    def score(
        self, state: DialogState, analysis: Analysis, group: Sequence[Markable], available: Sequence[Markable]
    ) -> Judge:
        scored = self._scorer.score(state, analysis, group, available)

        def judge(markable: Markable) -> Verdict:
            verdict = self.settled.get(markable.id)
            if name := self._aliases.name_of(markable):
                earlier = self._latest_by_alias.get(name)
                self._latest_by_alias[name] = markable
                if verdict is None and earlier is not None and markable.can_refer_to(earlier):
                    return Verdict("linked", earlier.id, 1.0, ((earlier.id, 1.0),))
            return verdict or scored(markable)

        return judge
