"""Trains a tiny encoder with random weights, so that nothing is downloaded."""

import json
from copy import deepcopy
from importlib.util import find_spec

import pytest
from typer.testing import CliRunner

import stream_coref
from stream_coref.cli import app
from stream_coref.evaluation.conll import read_corpus
from stream_coref.evaluation.corpora import LabelledClause, write_jsonl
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


def test_a_teacher_labels_text_as_it_learnt_to(encoder, dialogs, tmp_path, monkeypatch):
    from stream_coref.training.neural import recipe

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    monkeypatch.setattr(recipe, "TEACHER", recipe.Recipe(in_context=True))  # rates that suit random weights
    calls, labelled, teacher = tmp_path / "calls.jsonl", tmp_path / "labelled.jsonl", tmp_path / "checkpoint.pt"
    write_jsonl(calls, dialogs[:1])
    run("train", calls, "--teacher", "--out", tmp_path, "--encoder", encoder, "--epochs", 300)
    assert json.loads(run("evaluate", calls, "--teacher", teacher, "--output", "jsonl").splitlines()[0])["f1"] > 70

    blank = LabelledClause(speaker="agent", text=" ")
    texts = [d.model_copy(update={"clauses": [*d.clauses, blank]}) for d in dialogs[:2]]
    write_jsonl(tmp_path / "texts.jsonl", texts)
    write_jsonl(tmp_path / "done.jsonl", texts[1:])
    run("label", tmp_path / "texts.jsonl", "--teacher", teacher, "--skip", tmp_path / "done.jsonl", "--out", labelled)
    found, true = (
        {(number, m.start, m.end) for number, c in enumerate(d.clauses) for m in c.mentions if m.kind == "np"}
        for [d] in map(read_corpus, (labelled, calls))
    )
    assert len(found & true) > 0.8 * len(found | true)


def assemble_with_batch(encoder, dialogs):
    from stream_coref.training.neural.examples import collect_labels
    from stream_coref.training.neural.recipe import Recipe, assemble

    network, _, _, maker = assemble(Recipe(encoder=encoder), collect_labels(dialogs, []))
    return network, [example for dialog in dialogs for example in maker.make(dialog, auxiliary=False, anonymous=False)]


def test_pruning_a_head_and_neurons_that_have_twins_changes_nothing(encoder, dialogs):
    from stream_coref.training.neural.packing import encode
    from stream_coref.training.neural.pruning import prune

    network, batch = assemble_with_batch(encoder, dialogs)
    [layer] = network.encoder.blocks
    for source, reader in ((layer.attention.project, layer.merge), (layer.expand, layer.shrink)):
        reader.weight.data *= 50  # so that they matter
        halves = source.weight.data.view(-1, 2, 32, 64)
        halves[:, 1] = halves[:, 0]
    before = encode(network.encoder.eval(), batch)[0]
    prune(network.encoder, [batch], heads=1, neurons=32)
    assert (layer.attention.project.weight.shape, layer.expand.weight.shape) == ((3 * 32, 64), (32, 64))
    assert (encode(network.encoder.eval(), batch)[0] - before).abs().mean() < 0.02


def test_imitation_finds_fault_only_with_an_encoder_that_differs(encoder, dialogs):
    from stream_coref.training.neural.imitation import imitate
    from stream_coref.training.neural.pruning import prune

    network, batch = assemble_with_batch(encoder, dialogs)
    network.encoder.blocks[0].shrink.weight.data *= 50
    original = deepcopy(network.eval().encoder)
    assert all(abs(loss) < 1e-3 for loss in imitate(network, original, batch).values())
    prune(network.encoder, [batch], heads=1, neurons=4)
    assert all(loss > 1e-2 for loss in imitate(network.eval(), original, batch).values())


def test_a_file_that_is_no_checkpoint_is_named(encoder, tmp_path):
    from stream_coref.training.neural.recipe import read_checkpoint

    (tmp_path / "notes.pt").write_text("hello")
    with pytest.raises(stream_coref.ModelError, match=r"notes\.pt is missing, or is not a checkpoint"):
        read_checkpoint(tmp_path / "notes.pt")


@pytest.mark.parametrize("stop_at", [0.2, 0.6], ids=["while imitating", "while learning"])
def test_a_resumed_run_ends_as_an_undisturbed_one(encoder, dialogs, tmp_path, monkeypatch, stop_at):
    from stream_coref.training.neural import trainer
    from stream_coref.training.neural.recipe import Recipe

    def interrupt(done, _):
        if done > stop_at:
            raise KeyboardInterrupt

    def train(checkpoint, report=lambda *_: None, **options):
        run = trainer.Trainer(Recipe(encoder=encoder, epochs=2, batch_pieces=50, **options), dialogs, [])
        run.train(tmp_path / checkpoint, report)
        return run.network.state_dict()

    train("first.pt")
    pruning = {"start_from": str(tmp_path / "first.pt"), "heads": 1, "neurons": 48}
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train("resumed.pt", interrupt, **pruning)
    resumed, undisturbed = train("resumed.pt", **pruning), train("whole.pt", **pruning)
    assert all(resumed[name].equal(weights) for name, weights in undisturbed.items())
    with pytest.raises(stream_coref.InputError, match="other data or options"):
        train("whole.pt", seed=1, **pruning)
