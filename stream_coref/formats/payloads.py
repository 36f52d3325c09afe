"""One record of any live format, such as a Kafka message. Nothing here keeps state."""

from typing import NamedTuple
from urllib.parse import parse_qsl

from stream_coref import wire
from stream_coref.errors import InputError
from stream_coref.events import parse_input
from stream_coref.formats.items import Fields, Format, Item, Items, Opening, Original, guarded
from stream_coref.formats.mapping import NO_MAPPING, FieldMapping
from stream_coref.formats.vendors import VENDORS


def _read_event(record: Fields, call: str) -> Items:
    yield parse_input(record)


EVENTS = Format("stream-coref events", lambda record: "dialog_id" in record, _read_event, live=True)
KNOWN = (
    f"Known formats: {', '.join(format_.name for format_ in (EVENTS, *VENDORS))}; and as files, WebVTT, SRT, CSV whose "
    "header names a speaker and a text column, and text such as 'Agent: Hello'. Other JSON or CSV needs a field mapping"
)


class UnknownFormat(InputError):
    """No reader recognises the record."""


class Payload(NamedTuple):
    format: Format
    items: list[Item]  # each has a `dialog_id`
    errors: list[InputError]  # one for each part that could not be read


def read_payload(payload: bytes, key: str | None = None, mapping: FieldMapping = NO_MAPPING) -> Payload:
    """Read one record: our own event in JSON or msgpack, a vendor's payload, or the JSON that `mapping` describes.

    `key` is the call id where the payload has none. Partials and keep-alives give no items. Pass each item through
    `assembly.assemble` to get input events. Raises `InputError` if nothing is recognised; no error quotes the payload.
    """
    record = decode_record(payload)
    if key and isinstance(record, dict) and not mapping.fields and _choose(record, mapping) is EVENTS:
        record = {"dialog_id": key, **record}
    format_, items, errors = read_record(record, key or "", mapping)
    return Payload(format_, [i for i in items if i.dialog_id and not isinstance(i, Opening | Original)], errors)


def is_form(payload: bytes) -> bool:
    """Whether this is the body of a Twilio callback."""
    return payload[:1].isalpha() and b"TranscriptionEvent=" in payload


def decode_record(payload: bytes) -> object:
    if not is_form(payload):
        return wire.decode(payload)
    try:
        return dict(parse_qsl(payload.decode().strip(), errors="strict"))
    except ValueError:
        raise InputError("not a form in UTF-8") from None


def read_record(record: object, call: str, mapping: FieldMapping) -> Payload:
    """Read a decoded record. `call` is the id of last resort."""
    if not isinstance(record, dict):
        raise InputError("a record must be an object, such as one with dialog_id, speaker and text")
    format_ = _choose(record, mapping)
    if format_ is None:
        raise UnknownFormat(f"unknown kind of record. {KNOWN}")
    payload = Payload(format_, [], [])
    for item in guarded(lambda: format_.read(record, call), format_.name):
        if isinstance(item, InputError):
            payload.errors.append(item)
        else:
            payload.items.append(mapping.rename_speaker(item))
    return payload


def _choose(record: Fields, mapping: FieldMapping) -> Format | None:
    is_command = record.get("type") in ("end", "erase")
    if mapping.fields:
        return EVENTS if is_command and "dialog_id" in record else mapping.format
    known = next((format_ for format_ in (EVENTS, *VENDORS) if format_.recognises(record)), None)
    return known or (EVENTS if is_command or {"speaker", "text"} <= record.keys() else None)
