import json
import runpy

import pytest

from stream_coref import wire
from stream_coref.evaluation.answers import AnswerKey
from stream_coref.evaluation.conll import read_corpus
from stream_coref.evaluation.metrics import calibration_error, tally_chains
from stream_coref.evaluation.replay import replay
from stream_coref.evaluation.scoring import Scores, bootstrap, score_dialog
from tests.support import SHARED, needs_shared


def test_one_chain_split_in_two():
    tallies = tally_chains([{1, 2, 3, 4}], [{1, 2}, {3, 4}])
    assert {name: (tally.recall, tally.precision) for name, tally in tallies.items()} == {
        "muc": (pytest.approx(2 / 3), 1),
        "b3": (0.5, 1),
        "ceafm": (0.5, 0.5),
        "ceafe": (pytest.approx(2 / 3), pytest.approx(1 / 3)),
    }


def test_nothing_found_scores_zero():
    assert {tally.f1 for tally in tally_chains([{1, 2}], []).values()} == {0}


def test_calibration_error():
    assert calibration_error([(0.75, True)] * 3 + [(0.75, False)]) == 0
    assert calibration_error([(0.9, False), (0.1, False)]) == pytest.approx(0.5)


def test_bootstrap_brackets_the_mean():
    low, high = bootstrap(range(100), lambda drawn: sum(drawn) / len(drawn))
    assert 42 < low < 49.5 < high < 57


def chains_by_position(path):
    """The cases spell their words differently in key and response, so count words, not characters."""
    (dialog,) = read_corpus(path)
    return [
        {
            (p.clause, *(dialog.clauses[p.clause].text.count(" ", 0, offset) for offset in (p.start, p.end)))
            for p in chain
        }
        for chain in AnswerKey(dialog).chains()
    ]


@needs_shared
def test_the_reference_scorers_cases():
    folder = SHARED / "scorer-cases"
    cases = json.loads((folder / "expected.json").read_text())
    assert len(cases) == 36
    for case in cases:
        true, found = (chains_by_position(folder / case[side]) for side in ("key", "response"))
        tallies = tally_chains(true, found)
        for name, expected in case["recall_precision_f1"].items():
            if tally := tallies.get({"bcub": "b3"}.get(name, name)):
                assert (tally.recall, tally.precision, tally.f1) == pytest.approx(expected, abs=1e-4), (
                    case["id"],
                    name,
                )


@needs_shared
def test_agrees_with_the_independent_scorer(resolver):
    other, path = runpy.run_path(SHARED / "tools/score.py"), SHARED / "corpora/helpline/dev.jsonl"
    dialogs = read_corpus(path)
    runs = [replay(resolver.new_engine(dialog.dialog_id), dialog) for dialog in dialogs]
    events = [event for run in runs for event in (*(e for clause in run.clauses for e in clause.events), run.chains)]
    expected = other["score"](other["read"](path), map(wire.to_fields, events))
    scores = Scores.total([score_dialog(dialog, run) for dialog, run in zip(dialogs, runs, strict=True)])
    assert scores.f1("chains") == pytest.approx(expected.pop("chains"))
    assert {name: scores.f1(name) for name in expected} == pytest.approx({n: e["f1"] for n, e in expected.items()})
    assert scores.f1("chains") >= 75
    assert scores.f1("pronouns") >= 60
