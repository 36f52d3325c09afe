"""Records one at a time, as the service reads them."""

import json

import msgpack
import pytest

from stream_coref.errors import InputError
from stream_coref.events import Clause, End
from stream_coref.formats.assembly import Pending, assemble, release
from stream_coref.formats.mapping import FieldMapping
from stream_coref.formats.payloads import read_payload
from tests.formats.samples import CALL, LIVE, TEXTS, TURNS, assemblyai, deepgram, lines, read


def consume(records, key=CALL, **options):
    """The events of these records, with the state stored and restored after each."""
    pending, events = Pending(), []
    for record in records.splitlines():
        payload = read_payload(record.encode(), key, **options)
        assert not payload.errors
        for item in payload.items:
            pending, due = assemble(pending, item)
            pending = Pending.model_validate(msgpack.unpackb(msgpack.packb(pending.model_dump())))
            events += due
    return events, pending


@pytest.mark.parametrize("name", LIVE)
def test_live_records_give_each_final_under_one_id(name):
    events, pending = consume(LIVE[name])
    clauses = {event for event in events if isinstance(event, Clause)}
    assert sorted(clause.text for clause in clauses) == sorted(TEXTS)
    assert len({clause.id for clause in clauses}) == 4
    assert {event.dialog_id for event in events} == {CALL}
    assert not pending.waiting


def test_the_payloads_call_id_comes_before_the_key():
    assert {event.dialog_id for event in consume(LIVE["genesys"], "shard-3")[0]} == {CALL}


def test_with_no_call_id_anywhere_the_error_says_where_to_put_it():
    payload = read_payload(LIVE["transcribe"].splitlines()[1].encode())
    assert not payload.items and "record's key" in str(payload.errors[0])


@pytest.mark.parametrize("encode", [msgpack.packb, lambda fields: json.dumps(fields).encode()])
def test_our_own_events_in_both_encodings(encode):
    said = {"speaker": "Agent", "text": "Hi", "seq": 0}
    assert read_payload(encode(said), "k").items == [Clause(dialog_id="k", **said)]
    assert read_payload(encode({"type": "end", "dialog_id": "d"}), "k").items == [End(dialog_id="d")]


@pytest.mark.parametrize("payload", [b"", b"secret", b'["secret"]', b'{"secret": 1}', b"\x81\xc1"])
def test_what_is_no_record_is_refused_unquoted(payload):
    with pytest.raises(InputError) as refusal:
        read_payload(payload, "k")
    assert "secret" not in str(refusal.value)


def test_a_fragment_waits_until_it_is_released():
    events, pending = consume(lines(deepgram(0, *TURNS[0], True, pause=False)))
    assert not events and pending.waiting
    pending, [clause] = release(pending)
    assert clause.text == TEXTS[0] and not pending.waiting


def test_two_assemblyai_sessions_under_one_key_do_not_collide():
    events, _ = consume(lines(*(assemblyai(0, *turn, True, done) for turn in TURNS[:2] for done in (False, True))))
    assert [(event.id, event.text) for event in events] == [("0", TEXTS[0]), ("0@3500", TEXTS[1])]


def test_in_house_records():
    fields = ["dialog_id=id", "speaker=said.by", "text=said.best.0", "start=at", "final=state=done", "hangup=kind=bye"]
    mapping = FieldMapping.parse(fields, ["7=agent"])
    said = {"id": 12, "at": "0:02", "said": {"by": 7, "best": ["Hello", "Yellow"]}}
    records = lines(said | {"state": "open"}, said | {"state": "DONE"}, {"id": 12, "kind": "bye"})
    assert consume(records, mapping=mapping)[0] == [
        Clause(dialog_id="12", speaker="agent", text="Hello", start_ms=2000),
        End(dialog_id="12"),
    ]
    [error] = read_payload(b'{"id": 12, "state": "done", "said": {"by": 7}}', mapping=mapping).errors
    assert str(error) == "mapped JSON: said.best.0 is missing"


def test_in_house_documents(tmp_path):
    mapping = FieldMapping.parse(["dialog_id=ref", "speaker=log.turns[].who", "text=log.turns[].words"], [])
    turns = [{"who": role, "words": text, "start_ms": start} for role, start, _, text in reversed(TURNS)]
    clauses, faults = read(tmp_path, lines(*({"ref": ref, "log": {"turns": turns}} for ref in "ab")), mapping=mapping)
    assert [(c.dialog_id, c.text) for c in clauses] == [(ref, text) for ref in "ab" for text in TEXTS]
    assert not faults


@pytest.mark.parametrize("fields", [["words=a"], ["text"], ["text=a[].x", "speaker=b[].y"]])
def test_a_faulty_mapping_is_refused(fields):
    with pytest.raises(InputError):
        FieldMapping.parse(fields, [])
