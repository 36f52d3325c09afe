"""Twilio Real-Time Transcription callbacks, as forms or as JSON. They carry no audio offsets."""

import json

from stream_coref.formats.items import Fields, Format, Items, Speech, clause_of, end_of, is_true
from stream_coref.formats.times import parse_time

_ROLES = {"inbound_track": "customer", "outbound_track": "agent"}  # as on the customer's leg of the call


def _read(record: Fields, call: str) -> Items:
    call = record.get("CallSid") or call
    if record["TranscriptionEvent"] == "transcription-stopped":
        yield from end_of(call)
    elif record["TranscriptionEvent"] == "transcription-content" and is_true(record["Final"]):
        data, track, number = record["TranscriptionData"], record["Track"], int(record["SequenceId"])
        text = (json.loads(data) if isinstance(data, str) else data)["transcript"]
        clause = clause_of(call, _ROLES.get(track, track), text, id=f"{record['TranscriptionSid']}-{number}")
        yield Speech(clause, order=(parse_time(record.get("Timestamp")) or 0, number))


LIVE = Format("Twilio", lambda record: "TranscriptionEvent" in record, _read, live=True)
