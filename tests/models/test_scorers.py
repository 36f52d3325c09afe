"""The two papers' scorers in the product."""

import json
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import stream_coref
from stream_coref.cli import app
from stream_coref.core.attention import ATTENTIONS
from stream_coref.core.engine import Engine
from stream_coref.errors import ModelError
from stream_coref.evaluation.conll import read_corpus
from stream_coref.evaluation.corpora import write_jsonl
from stream_coref.evaluation.replay import replay, to_clause
from stream_coref.models.analyser import DialogAnalyser
from stream_coref.models.bundle import SHIPPED
from stream_coref.models.logistic.scorer import LogisticScorer
from stream_coref.models.pairwise import choose_antecedent
from stream_coref.training.papers import logistic
from stream_coref.training.papers.analysed import analyse_dialog
from tests.support import ROOT, play

CALLS = read_corpus(ROOT / "data/written-dev.jsonl")
either = pytest.mark.parametrize("scorer", ["logistic", "tree"])


@either
@pytest.mark.parametrize("attention", ATTENTIONS)
def test_the_shipped_models_resolve_raw_text(scorer, attention):
    dialog = stream_coref.load(scorer=scorer, attention=attention, clustering="ilp").open("x")
    dialog.add("customer", "I ordered a lamp.", task_stack=["service"])
    clause = dialog.add("agent", "Has it arrived?", task_stack=["service"])
    assert [link.antecedent.text for link in clause.links] == ["a lamp"]
    assert ["a lamp", "it"] in [[mention.text for mention in chain.mentions] for chain in dialog.close()]


@either
def test_stored_evidence_is_bounded(scorer):
    engine = stream_coref.load(scorer=scorer, attention="all").new_engine("x")
    replay(engine, CALLS[0])
    assert max(len(verdict.evidence) for verdict in engine.state.verdicts) == 12


@pytest.mark.parametrize(("scorer", "loaded"), [("neural", ""), ("tree", ""), ("logistic", "rapidfuzz")])
def test_resolving_imports_no_training_library(scorer, loaded):
    script = f"""import sys, stream_coref
stream_coref.load(scorer={scorer!r}).open("x").add("a", "I got a lamp and it broke.")
print(*sys.modules.keys() & {{"sklearn", "scipy", "rapidfuzz"}})"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == loaded


@pytest.mark.parametrize("attention", ["stack", "cache", "all"])
def test_scoring_in_a_batch_gives_the_verdicts_of_the_engine(attention):
    resolver, call = stream_coref.load(attention=attention), CALLS[1]
    analysed = analyse_dialog(resolver.reader, call, [to_clause("x", clause) for clause in call.clauses])
    pairs = logistic.collect_pairs(analysed, ["stack", "cache", "all"])
    classifier = logistic.Examples.build([pairs], attention, "every", ["dialog", "basic"]).fit()
    engine = Engine("x", DialogAnalyser(resolver.reader), LogisticScorer(classifier, 0.5), resolver.options)
    replay(engine, call)
    scored = logistic.score_pairs(classifier, pairs, attention)
    assert analysed.decide(lambda m: choose_antecedent(m, scored.get(m.id, ()))).verdicts == engine.state.verdicts


def test_fit_adds_both_scorers_to_a_model(tmp_path):
    bare, fitted, calls = tmp_path / "bare", tmp_path / "fitted", tmp_path / "calls.jsonl"
    shutil.copytree(SHIPPED, bare, ignore=shutil.ignore_patterns("logistic.json", "tree.json", "usage.json"))
    with pytest.raises(ModelError, match="stream-coref fit"):
        stream_coref.load(bare, scorer="tree")
    write_jsonl(calls, CALLS[:12])
    arguments = ["fit", calls, "--model", bare, "--out", fitted, "--features", "dialog+basic"]
    assert CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).exit_code == 0
    assert json.loads((fitted / "logistic.json").read_text())["feature_sets"] == ["dialog", "basic"]
    for scorer in ("logistic", "tree"):
        run = replay(stream_coref.load(fitted, scorer=scorer).new_engine("x"), CALLS[20])
        assert any(link.mention.text == "it" for clause in run.clauses for link in clause.links)


@either
def test_a_damaged_file_is_named(scorer, tmp_path):
    shutil.copytree(SHIPPED, tmp_path / "model")
    stored = json.loads((SHIPPED / f"{scorer}.json").read_text())
    (tmp_path / "model" / f"{scorer}.json").write_text(json.dumps(stored | {"weights": [1], "trees": {}}))
    with pytest.raises(ModelError, match=rf"{scorer}\.json is damaged"):
        stream_coref.load(tmp_path / "model", scorer=scorer)


@either
def test_mentions_that_cut_words_or_hold_none_are_taken(scorer):
    dialog = stream_coref.load(scorer=scorer).open("x")
    play(dialog, "a: I ordered a lamp.")
    for text in ("  it's ... that", "...", " "):
        spans = [{"start": s, "end": e} for e in range(len(text) + 1) for s in range(max(0, e - 4), e)]
        dialog.add("b", text, mentions=[*spans, *({**span, "kind": "vp"} for span in spans)])
    assert dialog.close()
