"""One dialog's state machine: clauses in, events out, and no I/O.

    clause -> analyse -> attention -> score -> state -> links, rewrite        at the end: cluster -> chains

Each clause leaves a `Record`. Replaying records rebuilds the dialog: their decisions stand as they were made, while
the analyser and scorer read the text again to rebuild their own memory. So state holds no vectors, and a dialog that
began under one model can go on under another. Under the same model, a clause's `Trace` spares that reading.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple, Protocol, runtime_checkable

from stream_coref.core.aliases import Aliases
from stream_coref.core.analysis import Analysis, Markable, Record, Verdict
from stream_coref.core.attention import ATTENTIONS
from stream_coref.core.clustering import CLUSTERINGS, connect_components
from stream_coref.core.linking import Judge, Scorer, link_clause
from stream_coref.core.reporting import Reporter
from stream_coref.core.state import DialogState
from stream_coref.errors import InputError
from stream_coref.events import MAX_DIALOG_CLAUSES, Chains, Clause, ResolvedClause


class Trace(NamedTuple):
    """What a clause added to the analyser's and the scorer's memory. It means nothing to another model."""

    analyser: bytes
    scorer: bytes


@runtime_checkable
class Traceable(Protocol):
    def trace(self, markables: Sequence[Markable]) -> bytes:
        """What was memorised of the latest clause, which has these markables."""
        ...

    def retrace(self, state: DialogState, markables: Sequence[Markable], trace: bytes) -> None:
        """Memorise the state's open clause from its trace."""
        ...


class Analyser(Traceable, Protocol):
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
        self._traceable = scorer if isinstance(scorer, Traceable) else None
        self._options = options
        self._reporter = Reporter(dialog_id, self.state, options.aliases, options.rewrite_threshold)
        self._digest = blake2b(dialog_id.encode(), digest_size=12)  # of all input so far; event ids come from it

    def add(self, clause: Clause) -> ResolvedClause:
        """Resolve the next clause, and append its record to `records`."""
        self.check_room()
        analysis = self._analyser.analyse(clause, self.state, None)
        acts = analysis.dialog_acts if clause.dialog_acts is None else clause.dialog_acts
        stack = analysis.task_stack if clause.task_stack is None else clause.task_stack
        self._begin(clause, acts, stack)
        link_clause(self.state, analysis, ATTENTIONS[self._options.attention], self._scorer)
        verdicts = tuple(self.state.verdicts[self.state.clauses[-1].first_markable :])
        self.records.append(Record(clause, tuple(analysis.markables), verdicts, acts, stack))
        return self._reporter.report_clause(self._digest.hexdigest(), clause, analysis)

    def check_room(self, promised: int = 0) -> None:
        """Raise unless one more clause fits, after those that the caller has accepted but not added yet."""
        if len(self.records) + promised >= MAX_DIALOG_CLAUSES:
            raise InputError(f"a dialog holds at most {MAX_DIALOG_CLAUSES:,} clauses; end it and use a new dialog_id")

    def trace(self) -> Trace | None:
        """Of the latest clause, if the scorer leaves one."""
        if self._traceable is None:
            return None
        markables = self.records[-1].markables
        return Trace(self._analyser.trace(markables), self._traceable.trace(markables))

    def replay(self, record: Record, trace: Trace | None = None) -> None:
        """Take in a clause that was resolved before."""
        clause, markables, verdicts, acts, stack = record
        if trace and self._traceable:
            self._begin(clause, acts, stack)
            self._analyser.retrace(self.state, markables, trace.analyser)
            self._traceable.retrace(self.state, markables, trace.scorer)
            for markable, verdict in zip(markables, verdicts, strict=True):
                self._scorer.note_alias(markable)
                self.state.add(markable, verdict)
        else:
            analysis = self._analyser.analyse(clause, self.state, markables)
            self._scorer.settled = {m.id: verdict for m, verdict in zip(markables, verdicts, strict=True)}
            self._begin(clause, acts, stack)
            link_clause(self.state, analysis, lambda *_: [], self._scorer)  # the verdicts stand, so no candidates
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

    def _begin(self, clause: Clause, acts: tuple[str, ...], stack: tuple[str, ...]) -> None:
        self.state.begin(clause.speaker, clause.text, acts, stack)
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
            verdict, earlier = self.settled.get(markable.id), self.note_alias(markable)
            if verdict is None and earlier is not None and markable.can_refer_to(earlier):
                return Verdict("linked", earlier.id, 1.0, ((earlier.id, 1.0),))
            return verdict or scored(markable)

        return judge

    def note_alias(self, markable: Markable) -> Markable | None:
        """Returns the markable that last went by the same name, if this one is an alias."""
        if not (name := self._aliases.name_of(markable)):
            return None
        earlier = self._latest_by_alias.get(name)
        self._latest_by_alias[name] = markable
        return earlier
