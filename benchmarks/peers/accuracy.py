"""Every contender's accuracy, by the scorer of `stream-coref evaluate`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from benchmarks.calls import read_calls
from benchmarks.peers import Span
from benchmarks.peers.corenlp import run_corenlp
from benchmarks.peers.nearest import NearestNoun
from stream_coref.api import load
from stream_coref.evaluation.conll import read_corpus
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.evaluation.replay import Run, replay
from stream_coref.evaluation.scoring import Scores, score_dialog
from stream_coref.events import Chain, Chains, Link, Mention, ResolvedClause
from stream_coref.models.scorers import SCORERS


def score_contender(name: str, corpus: Path) -> dict[str, float]:
    dialogs = read_corpus(corpus)
    if name.startswith("corenlp-"):
        trial = run_corenlp(name.removeprefix("corenlp-"), read_calls(corpus, "DEV"), warm_up=[])
        runs = [as_run(*pair) for pair in zip(dialogs, trial.chains, strict=True)]
    else:
        SCORERS["nearest"] = lambda _: NearestNoun
        resolver = load(scorer="nearest") if name == "nearest" else load()
        runs = [replay(resolver.new_engine(dialog.dialog_id), dialog) for dialog in dialogs]
    total = Scores.total([score_dialog(*pair) for pair in zip(dialogs, runs, strict=True)])
    return {f"{metric} F1": total.f1(metric) for metric in ("chains", "pronouns")}


def as_run(dialog: LabelledDialog, spans: Sequence[Sequence[Span]]) -> Run:
    """A batch resolver's chains as events: each mention links to the one before it."""
    chains = [tuple(Mention(*span, "", "np") for span in sorted(set(chain))) for chain in spans]
    before = {mention: antecedent for chain in chains for antecedent, mention in pairwise(chain)}
    links = defaultdict(list)
    for mention in sorted(before, key=lambda mention: (mention.clause, mention.start, mention.end)):
        links[mention.clause].append(
            Link(id="", dialog_id="", mention=mention, antecedent=before[mention], entity="", label="", confidence=1)
        )
    clauses = [
        ResolvedClause(
            id="", dialog_id="", clause=number, speaker=clause.speaker, text=clause.text, source_id=None, start_ms=None,
            end_ms=None, mentions=(), dialog_acts=(), task_stack=(), focus=(), rewrite=clause.text, edits=(),
            links=links[number],
        )
        for number, clause in enumerate(dialog.clauses)
    ]  # fmt: skip
    found = tuple(Chain("", "", "", chain) for chain in chains)
    return Run(clauses, Chains(id="", dialog_id="", reason="end", clustering="", fallback=False, chains=found))
