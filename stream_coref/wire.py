"""Events and dialog state as bytes."""

import json
from collections.abc import Sequence
from typing import Any, Literal, get_args

import msgpack
from pydantic import TypeAdapter

from stream_coref.core.analysis import Markable, Outcome, Record, Verdict
from stream_coref.errors import InputError
from stream_coref.events import Clause, Output

STATE_VERSION = 1

Encoding = Literal["json", "msgpack"]


_ADAPTERS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in get_args(Output)}


def to_fields(event: Output) -> dict[str, Any]:
    """The event as it reads in JSON."""
    fields: dict[str, Any] = _ADAPTERS[type(event)].dump_python(event, mode="json")
    return fields


def encode_event(event: Output, encoding: Encoding = "json") -> bytes:
    if encoding == "json":
        return _ADAPTERS[type(event)].dump_json(event)
    return bytes(msgpack.packb(to_fields(event)))


def decode(payload: bytes) -> Any:
    """Read JSON or a msgpack map; the first byte tells which."""
    is_msgpack = payload[:1] >= b"\x80" and payload[:1] < b"\xe0"
    try:
        return msgpack.unpackb(payload) if is_msgpack else json.loads(payload)
    except (ValueError, RecursionError):
        raise InputError(f"not valid {'msgpack' if is_msgpack else 'JSON'}") from None


def pack_record(record: Record) -> list[Any]:
    """A record as plain values for msgpack. The order of the fields is part of `STATE_VERSION`."""
    return [record.clause.model_dump(exclude_defaults=True), *record[1:]]


def unpack_record(values: Sequence[Any]) -> Record:
    clause, markables, verdicts, acts, stack = values
    return Record(
        Clause.checked(clause),
        tuple(Markable(*fields) for fields in markables),
        tuple(_unpack_verdict(*fields) for fields in verdicts),
        tuple(acts),
        tuple(stack),
    )


def _unpack_verdict(
    outcome: Outcome, antecedent: int | None, confidence: float, evidence: Any, members: Sequence[int] = ()
) -> Verdict:
    return Verdict(outcome, antecedent, confidence, tuple(map(tuple, evidence)), tuple(members))


def encode_snapshot(dialog_id: str, records: Sequence[Record]) -> bytes:
    snapshot = {"version": STATE_VERSION, "dialog_id": dialog_id, "records": [pack_record(r) for r in records]}
    return bytes(msgpack.packb(snapshot))


def decode_snapshot(payload: bytes) -> tuple[str, list[Record]]:
    try:
        snapshot = msgpack.unpackb(payload)
        if (version := int(snapshot["version"])) <= STATE_VERSION:
            return snapshot["dialog_id"], [unpack_record(values) for values in snapshot["records"]]
    except (ValueError, TypeError, LookupError):
        raise InputError("not a stream-coref snapshot, or a damaged one") from None
    raise InputError(f"the snapshot has format version {version}; upgrade stream-coref to read it")
