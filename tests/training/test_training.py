"""Trains a tiny encoder with random weights, so that nothing is downloaded."""

from importlib.util import find_spec

import pytest
from typer.testing import CliRunner

import stream_coref
from stream_coref.cli import app
from stream_coref.evaluation.conll import read_corpus
from stream_coref.evaluation.corpora import write_jsonl
from stream_coref.evaluation.replay import replay
from stream_coref.evaluation.scoring import score_dialog
from stream_coref.models.bundle import SHIPPED
from tests.support import ROOT, require


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    require(find_spec("torch"), "the train extra")
    import torch
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    torch.set_num_threads(1)
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("encoder")
    config = BertConfig(hidden_size=64, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
    BertModel(config).save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_file=str(SHIPPED / "tokenizer.json"), cls_token="[CLS]").save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def dialogs():
    return [d.model_copy(update={"clauses": d.clauses[:8]}) for d in read_corpus(ROOT / "data/written-dev.jsonl")[:3]]


def test_the_exported_model_knows_what_the_network_learnt(encoder, dialogs, tmp_path):
    write_jsonl(tmp_path / "calls.jsonl", dialogs[:1])
    arguments = [tmp_path / "calls.jsonl", "--out", tmp_path / "model", "--encoder", encoder, "--epochs", 300]
    result = CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)
    assert "100% Training" in result.stderr
    run = replay(stream_coref.load(tmp_path / "model").new_engine("x"), dialogs[0])
    assert score_dialog(dialogs[0], run).f1("chains") > 70


def test_a_resumed_run_ends_as_an_undisturbed_one(encoder, dialogs, tmp_path, monkeypatch):
    from stream_coref.training.neural import trainer

    def interrupt(done, _):
        if done > 0.4:
            raise KeyboardInterrupt

    def train(checkpoint, report=lambda *_: None, seed=0):
        run = trainer.Trainer(trainer.Recipe(encoder=encoder, epochs=2, batch_pieces=50, seed=seed), dialogs, [])
        run.train(tmp_path / checkpoint, report)
        return run.network.state_dict()

    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train("resumed.pt", interrupt)
    resumed, undisturbed = train("resumed.pt"), train("whole.pt")
    assert all(resumed[name].equal(weights) for name, weights in undisturbed.items())
    with pytest.raises(stream_coref.InputError, match="other data or options"):
        train("whole.pt", seed=1)
