import json
import shutil
import subprocess
import sys

import msgpack
import pytest

import stream_coref
from stream_coref import InputError, ModelError, wire
from stream_coref.core import engine
from stream_coref.events import MAX_CLAUSE_LENGTH, Clause, End, Erase
from stream_coref.models.bundle import SHIPPED
from tests.support import ROOT, play

SECRET = "zanzibar"


def test_a_pronoun_is_linked_rewritten_and_chained(resolver):
    dialog = resolver.open("call-17")
    dialog.add("customer", "I ordered a blue kettle last week.")
    clause = dialog.add("agent", "Has it arrived?", id="u2", start_ms=900, end_ms=1800)
    (link,) = clause.links
    assert (link.mention.text, link.antecedent.text, link.label) == ("it", "a blue kettle", "a blue kettle")
    assert clause.rewrite == "Has the blue kettle arrived?"
    assert (clause.source_id, clause.start_ms, clause.end_ms, clause.focus[0]) == ("u2", 900, 1800, link.entity)
    assert (clause.dialog_acts, clause.task_stack[0]) == (("question",), "service")
    (chain,) = (chain for chain in dialog.close() if chain.entity == link.entity)
    assert (chain.type, chain.mentions) == ("object", (link.antecedent, link.mention))


def test_the_senders_analysis_replaces_the_predicted_one(resolver):
    clause = resolver.open("x").add(
        "customer",
        "I put the card in the machine.",
        mentions=[{"start": 18, "end": 29, "type": "terminal"}],
        dialog_acts=["inform"],
        task_stack=["pay", "card"],
    )
    assert [(mention.text, mention.type) for mention in clause.mentions] == [("the machine", "terminal")]
    assert (clause.dialog_acts, clause.task_stack) == (("inform",), ("pay", "card"))


def test_aliases_join_variants_under_one_label():
    resolver = stream_coref.load(aliases={"Hub Max 3": ["hubmax", "big hub"]})
    _, clause = play(resolver.open("x"), "customer: I bought a hub-max.", "agent: Where is the big hub?")
    assert [(link.antecedent.text, link.label) for link in clause.links] == [("a hub-max", "Hub Max 3")]


def test_a_clause_of_the_greatest_length_is_read_to_its_end(resolver):
    text = ("my printer broke and " * 1000)[: MAX_CLAUSE_LENGTH - 20] + " so I sent it back"
    assert resolver.open("x").add("customer", text).mentions[-1].text == "it"


@pytest.mark.parametrize(
    ("speaker", "text", "fields", "cause"),
    [
        (" ", SECRET, {}, "speaker"),
        ("agent", None, {}, "text"),
        ("agent", f"{SECRET} \ud800", {}, "text"),
        ("agent", SECRET * 3000, {}, "20000 characters"),
        ("agent", SECRET, {"mentions": [{"start": 3, "end": 99}]}, "mentions.0"),
        ("agent", SECRET, {"mention": []}, "unknown field"),
    ],
    ids=range(6),
)
def test_bad_input_names_its_cause_and_leaves_the_dialog_whole(resolver, speaker, text, fields, cause):
    dialog = resolver.open("call-1")
    with pytest.raises(InputError, match=f"dialog call-1, clause 0: .*{cause}") as error:
        dialog.add(speaker, text, **fields)
    assert SECRET not in str(error.value)
    assert dialog.add("agent", "Hello.").clause == 0


def test_a_dialog_past_its_limit_still_gives_its_chains(resolver, monkeypatch):
    monkeypatch.setattr(engine, "MAX_DIALOG_CLAUSES", 1)
    dialog = resolver.open("x")
    with pytest.raises(InputError, match="at most 1 clauses"):
        play(dialog, "agent: I am here.", "agent: Hello?")
    assert len(dialog.close()) == 1


def test_clauses_held_behind_a_gap_count_towards_the_limit(resolver, monkeypatch):
    monkeypatch.setattr(engine, "MAX_DIALOG_CLAUSES", 1)
    stream = resolver.stream()
    stream.feed(Clause(dialog_id="d", speaker="agent", text="Hello", seq=1))
    with pytest.raises(InputError, match="at most 1 clauses"):
        stream.feed(Clause(dialog_id="d", speaker="agent", text="Hello", seq=2))
    assert [event.type for event in stream.finish()] == ["clause", "chains"]


def test_a_stream_drops_redeliveries_and_refuses_what_follows_the_end(resolver):
    stream = resolver.stream()
    first, second = (Clause(dialog_id="d", speaker="agent", text="Hello", seq=seq) for seq in (0, 1))
    assert [event.type for event in stream.feed(first) + stream.feed(End(dialog_id="d"))] == ["clause", "chains"]
    assert stream.feed(first) == stream.feed(End(dialog_id="d")) == []
    with pytest.raises(InputError, match="has ended"):
        stream.feed(second)


def test_a_stream_resolves_held_clauses_at_the_end_and_forgets_erased_dialogs(resolver):
    stream = resolver.stream()
    assert stream.feed(Clause(dialog_id="gap", speaker="agent", text="Hello", seq=3)) == []
    stream.feed(Clause(dialog_id="gone", speaker="agent", text="Hello"))
    stream.feed(Erase(dialog_id="gone"))
    assert [(event.dialog_id, event.type) for event in stream.finish()] == [("gap", "clause"), ("gap", "chains")]


def test_json_and_msgpack_carry_the_same_event(resolver):
    clause = resolver.open("x").add("customer", "😡 my modem died")
    fields = json.loads(wire.encode_event(clause))
    assert fields == msgpack.unpackb(wire.encode_event(clause, "msgpack"))
    assert (fields["type"], fields["version"], "links" in fields) == ("clause", 1, False)


@pytest.mark.parametrize(
    ("snapshot", "cause"), [(b"junk", "not a stream-coref snapshot"), (msgpack.packb({"version": 99}), "upgrade")]
)
def test_a_bad_snapshot_is_refused(resolver, snapshot, cause):
    with pytest.raises(InputError, match=cause):
        resolver.restore(snapshot)


def test_a_stored_snapshot_of_format_1_opens_whole(resolver):
    dialog = resolver.restore((ROOT / "tests/stored/snapshot-1.msgpack").read_bytes())
    assert dialog.add("customer", "No.").clause == 2
    assert ["a lamp", "it"] in [[mention.text for mention in chain.mentions] for chain in dialog.close()]


def test_a_missing_or_damaged_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"manifest\.json is missing"):
        stream_coref.load(tmp_path)
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "linker.onnx").write_bytes(b"half a file")
    with pytest.raises(ModelError, match=r"linker\.onnx is damaged"):
        stream_coref.load(tmp_path)


def test_an_unknown_choice_lists_the_known_ones():
    with pytest.raises(InputError, match="combined, stack, cache, all"):
        stream_coref.load(attention="heap")


def test_resolving_needs_neither_torch_nor_faust():
    program = "import sys, stream_coref; stream_coref.load().open('x').add('a', 'Hi'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in modules
    assert not {"torch", "transformers", "faust", "sklearn"} & set(modules)


def test_the_shipped_model_is_within_its_size():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 45e6
