"""What the service makes of one partition's log."""

import json
import random
import re
import shutil
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stream_coref
from stream_coref import wire
from stream_coref.core.engine import Engine
from stream_coref.errors import CorefError
from stream_coref.models.bundle import SHIPPED
from stream_coref.service import encoding
from stream_coref.service.journal import Change, Journal, RowName
from stream_coref.service.messages import MAX_VALUE_BYTES
from tests.service.calls import end, interleave, lamp_call, make_calls, say
from tests.service.cluster import library_output
from tests.service.paper import PaperWorker

HOUR = 3600


@pytest.fixture
def worker(resolver):
    return PaperWorker(resolver)


@given(st.data())
def test_crashes_at_any_point_only_repeat_events(resolver, data):
    calls = [lamp_call("numbered", seq=True), lamp_call("plain"), lamp_call("keyless")]
    inputs = interleave(calls, data.draw(st.integers(0, 99)))
    worker = PaperWorker(resolver)
    for event in inputs:
        worker.append(event, b"other" if event["dialog_id"] == "keyless" else None)
        safe_rows, safe_output = len(worker.changelog), len(worker.output)
        worker.work()
        match data.draw(st.sampled_from(["go on", "commit", "crash", "crash before publishing"])):
            case "commit":
                worker.commit()
                worker.wait(0)
            case "crash":
                worker.restart(resolver)
            case "crash before publishing" if worker.committed < worker.position:
                del worker.changelog[data.draw(st.integers(safe_rows, len(worker.changelog))) :]
                del worker.output[safe_output:]
                worker.restart(resolver)
    worker.work()
    worker.wait(10)
    assert set(worker.output) == set(library_output(resolver, inputs).values())
    assert not worker.dead_letters


def test_a_new_model_repeats_the_old_bytes_and_finishes_the_dialog(worker):
    *first, last, ending = lamp_call("call")
    worker.send(*first)
    before = list(worker.output)
    worker.restart(stream_coref.load(scorer="logistic", attention="cache"), output_encoding="msgpack")
    worker.send(last, ending)
    assert worker.output[: 2 * len(before)] == before * 2
    assert worker.output[-1][0] >= 0x80, "what is new is msgpack"
    lamp = next(chain for chain in worker.events("chains")[0]["chains"] if "lamp" in chain["label"])
    assert [(m["clause"], m["text"]) for m in lamp["mentions"]][:2] == [(0, "a lamp"), (1, "it")]


def test_a_successor_with_the_same_model_reads_no_text_again(worker, resolver, monkeypatch):
    *first, last, ending = make_calls(1, 30)[0]
    worker.send(*first)
    worker.commit()
    successor, texts = stream_coref.load(), []
    read = successor.reader.read
    monkeypatch.setattr(successor.reader, "read", lambda text, *given: texts.append(text) or read(text, *given))
    worker.restart(successor)
    worker.send(last, ending)
    assert texts == [last["text"]]
    assert worker.output == list(library_output(resolver, [*first, last, ending]).values())


def test_the_traces_of_other_weights_are_not_used(worker, tmp_path):
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    linker = bytearray((SHIPPED / "linker.onnx").read_bytes())
    weights = max(re.finditer(rb"[\x00-\x40\xc0-\xff]+", linker), key=lambda run: len(run[0]))
    middle = slice(weights.start() + 100, weights.end() - 100)
    linker[middle] = linker[middle][::-1]
    (tmp_path / "linker.onnx").write_bytes(linker)
    *first, last, ending = make_calls(1, 30)[0]
    worker.send(*first)
    worker.commit()
    outputs, changelog, published = [], worker.changelog, len(worker.output)
    worker.append(last)
    worker.append(ending)
    for rows in (list(changelog), [change._replace(headers=[]) for change in changelog]):
        worker.changelog = rows
        worker.restart(stream_coref.load(tmp_path))
        worker.work()
        outputs.append(worker.output[published:])
        del worker.output[published:]
    assert outputs[0] == outputs[1]
    assert len(json.loads(outputs[0][-1])["chains"]) > 10


def test_redeliveries_change_nothing_even_after_the_rows_are_gone(worker):
    clauses = [say("call", "One.", seq=0), say("call", "Two.", id="b")]
    worker.send(*clauses, *clauses, end("call"), *clauses, end("call"))
    worker.commit()
    worker.wait(1)
    before = list(worker.output)
    worker.send(*clauses, end("call"))
    assert worker.texts() == ["One.", "Two."]
    assert worker.output == before == list(dict.fromkeys(before))
    assert not worker.dead_letters


def test_a_gap_waits_a_bounded_time_and_its_clause_is_still_taken(worker):
    worker.send(say("call", "Zero.", seq=0), say("call", "Two.", seq=2), say("call", "Four.", seq=4))
    worker.wait(4)
    worker.send(say("call", "One.", seq=1))
    worker.wait(4)
    assert worker.texts() == ["Zero.", "One.", "Two."]
    worker.wait(1)
    worker.send(say("call", "Three.", seq=3))
    assert worker.texts()[3:] == ["Four.", "Three."]


def test_an_end_waits_for_a_gap(worker):
    worker.send(say("call", "One.", seq=1), end("call"), say("call", "Zero.", seq=0))
    worker.wait(5)
    assert worker.texts() == ["Zero.", "One."]
    assert [event["reason"] for event in worker.events("chains")] == ["end"]


def test_an_idle_dialog_closes_unless_a_clause_is_ahead_of_the_time_out_in_the_log(worker):
    worker.send(say("quiet", "Hello."), say("lagging", "Hello."))
    worker.append(say("lagging", "Still here."))
    worker.wait(HOUR)
    assert [(event["dialog_id"], event["reason"]) for event in worker.events("chains")] == [("quiet", "idle")]


def test_an_outage_leaves_time_to_forward_the_rest_of_a_call(worker, resolver):
    worker.send(say("call", "Before."), key=b"elsewhere")
    worker.append(say("call", "During."), key=b"elsewhere")
    worker.now += HOUR
    worker.restart(resolver)
    worker.wait(1)
    assert worker.texts() == ["Before.", "During."]


def test_a_late_clause_is_a_dead_letter_and_the_chains_stand(worker):
    worker.send(*lamp_call("call"), say("call", "One more thing."), end("call"))
    assert worker.reasons() == ["late"]
    assert json.loads(worker.dead_letters[0].value)["text"] == "One more thing."
    assert len(worker.events("chains")) == 1


def test_a_closed_dialog_leaves_a_marker_without_text_and_then_nothing(worker):
    worker.send(*lamp_call("call"))
    worker.wait(5)
    assert len(worker.rows()) == 5, "rows stay until the commit"
    worker.commit()
    worker.wait(1)
    (marker,) = worker.rows()
    assert b"lamp" not in zlib.decompress(marker[7:])
    worker.wait(6 * HOUR)
    assert not worker.rows()
    assert "call" not in worker.partition.journal


def test_rows_that_a_frozen_worker_writes_again_are_swept(worker, resolver):
    worker.send(*lamp_call("call"))
    rows = list(worker.changelog)
    worker.commit()
    worker.wait(1)
    worker.changelog += rows[1:3]
    worker.restart(resolver)
    worker.wait(HOUR)
    assert len(worker.rows()) == 1
    assert len(worker.events("chains")) == 1


def test_an_erased_id_can_be_used_and_erased_again(worker, resolver):
    erase = {"type": "erase", "dialog_id": "call"}
    worker.send(*lamp_call("call"), erase, say("call", "Afresh."))
    worker.commit()
    worker.wait(1)
    worker.restart(resolver)
    worker.send(say("call", "And on."), erase)
    assert [(event["clause"], event["text"]) for event in worker.events("clause")[3:]] == [
        (0, "Afresh."),
        (1, "And on."),
    ]
    assert len(worker.events("erased")) == 2


def test_a_clause_that_breaks_the_engine_harms_no_other_and_can_be_replayed(worker, resolver, monkeypatch):
    add = Engine.add

    def fail_after_adding(engine, clause):
        resolved = add(engine, clause)
        if "xyzzy" in clause.text:
            raise RuntimeError(clause.text)
        return resolved

    first, *rest, _ = lamp_call("call")
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "add", fail_after_adding)
        worker.send(first, say("call", "The xyzzy fell.", id="bad"), *rest)
    assert set(worker.output) == set(library_output(resolver, [first, *rest]).values())
    (letter,) = worker.dead_letters
    assert dict(letter.headers).items() >= {"reason": b"engine_error", "error": b"RuntimeError"}.items()

    worker.commit()
    worker.restart(resolver)
    worker.send(letter.value, letter.value, key=letter.key)
    assert worker.texts()[3:] == ["The xyzzy fell."]


def test_a_full_dialog_refuses_clauses_and_still_ends(worker, monkeypatch):
    monkeypatch.setattr("stream_coref.core.engine.MAX_DIALOG_CLAUSES", 2)
    worker.send(*lamp_call("call"))
    assert worker.reasons() == ["dialog_full"]
    assert worker.events("chains")


def test_changelog_bytes_do_not_grow_with_the_dialog(worker):
    *clauses, _ = lamp_call("call")
    worker.send(*clauses * 100)
    sizes = [len(value) + sum(len(note) for _, note in notes) for _, value, notes in worker.changelog]
    assert len(sizes) == 300
    assert sum(sizes[-30:]) < 1.2 * sum(sizes[30:60])


def test_huge_events_come_in_parts_that_add_up(worker, resolver, monkeypatch):
    monkeypatch.setattr(encoding, "MAX_VALUE_BYTES", 2500)
    inputs = [say("call-0", "I told you that I sent you what I had. " * 8), *make_calls(1, 30)[0]]
    worker.send(*inputs)
    whole = {id: json.loads(value) for id, value in library_output(resolver, inputs).items()}
    assert max(map(len, worker.output)) <= 2500

    def mentions(event):
        return [(chain["entity"], mention) for chain in event["chains"] for mention in chain["mentions"]]

    parts = worker.events("chains")
    assert [(part["part"], part["parts"]) for part in parts] == [(n, len(parts)) for n in range(len(parts))]
    assert [m for part in parts for m in mentions(part)] == mentions(whole[parts[0]["id"].removesuffix(".0")])
    parts = [event for event in worker.events("clause") if event["clause"] == 0]
    assert [m for part in parts for m in part["mentions"]] == whole[parts[0]["id"].removesuffix(".0")]["mentions"]


def test_a_clause_whose_events_cannot_be_bounded_is_refused(worker, monkeypatch):
    monkeypatch.setattr("stream_coref.service.resolving.MAX_CLAUSE_OUTPUT_BYTES", 20_000)
    text = "word " * 200
    worker.send(say("call", text, mentions=[{"start": start, "end": len(text)} for start in range(0, 200, 5)]))
    worker.send(*lamp_call("call"))
    assert worker.reasons() == ["too_large"]
    assert [event["clause"] for event in worker.events("clause")] == [0, 1, 2]


def test_offsets_only_output_holds_no_text(resolver):
    worker = PaperWorker(resolver, offsets_only=True)
    worker.send(*lamp_call("call"))
    assert {wire.decode(value)["type"] for value in worker.output} == {"link", "clause", "chains"}
    assert b"lamp" not in b"".join(worker.output)


def test_a_huge_row_is_cut_and_counts_only_when_whole():
    row, name = random.Random(0).randbytes(2 * MAX_VALUE_BYTES), RowName(7, 0)
    written, recovered = Journal(), Journal()
    written.write("call", name, row)
    for offset, change in enumerate(written.take_unsent()):
        assert recovered.read("call", name) is None
        assert len(change.value) < MAX_VALUE_BYTES + 100
        recovered.recover(offset, change)
    assert recovered.read("call", name) == row


def test_a_journal_from_a_newer_release_is_refused():
    with pytest.raises(CorefError, match="format version 9; upgrade"):
        Journal().recover(0, Change(b"", b"\x09", []))
