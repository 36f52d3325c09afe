import json

import pytest
from typer.testing import CliRunner

import stream_coref
from stream_coref.cli import app
from stream_coref.evaluation.conll import read_corpus
from stream_coref.evaluation.corpora import write_jsonl
from stream_coref.models.bundle import SHIPPED
from stream_coref.models.last_stage import LastStage
from stream_coref.training import adaptation
from tests.support import ROOT, play


def test_adapting_mends_a_model_whose_confidence_is_off(tmp_path):
    adaptation.save(LastStage(pronouns=[1.0, -5.0], nouns=[1.0, -5.0]), SHIPPED, tmp_path / "timid")
    write_jsonl(tmp_path / "calls.jsonl", read_corpus(ROOT / "data/written-dev.jsonl")[:8])
    arguments = [
        tmp_path / "calls.jsonl",
        "--model",
        tmp_path / "timid",
        "--out",
        tmp_path / "new",
        "--output",
        "jsonl",
    ]
    before, after = map(json.loads, CliRunner().invoke(app, ["adapt", *map(str, arguments)]).stdout.splitlines())
    assert after["pronouns"] > before["pronouns"] + 3
    assert after["calibration_error"] < before["calibration_error"] / 2
    assert play(stream_coref.load(tmp_path / "new").open("x"), "a: I got a lamp.", "b: Is it on?")[1].links


def test_too_few_dialogs_are_refused(resolver):
    with pytest.raises(stream_coref.InputError, match="at least 4"):
        adaptation.adapt(resolver, [])
