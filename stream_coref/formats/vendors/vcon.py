"""vCon: text dialogs, and the transcripts of recordings where their vendor's format is known."""

import json
from base64 import urlsafe_b64decode
from collections import Counter
from dataclasses import replace
from typing import Any

from stream_coref.errors import InputError
from stream_coref.events import End
from stream_coref.formats.items import Fields, Format, Items, Original, Speech, clause_of, each, end_of, guarded
from stream_coref.formats.times import from_seconds, parse_time
from stream_coref.formats.vendors import contact_lens, deepgram, google, transcribe

_TRANSCRIPTS = (contact_lens.POST_CALL, transcribe.POST_CALL, deepgram.PRERECORDED, google.INSIGHTS)


def _read(record: Fields, call: str) -> Items:
    call = End.checked({"dialog_id": record.get("uuid") or call}).dialog_id
    names = _name_parties(record.get("parties") or [])
    yield Original(call, record)

    def read(numbered: tuple[int, Fields]) -> Items:
        number, dialog = numbered
        start = parse_time(dialog.get("start"))
        if dialog["type"] == "recording":
            yield from _read_recording(record, number, start or 0, call)
        elif dialog["type"] == "text":
            if not (dialog.get("mediatype") or dialog.get("mimetype") or "text/plain").startswith("text/plain"):
                raise InputError("only text/plain is read")
            party = dialog["originator"] if "originator" in dialog else dialog["parties"]
            while isinstance(party, list):
                party = party[0]
            duration = from_seconds(dialog.get("duration"))
            end = None if start is None or duration is None else start + duration
            yield Speech(clause_of(call, names[party], _body(dialog), id=number, start_ms=start, end_ms=end))

    yield from each({"dialog": list(enumerate(record.get("dialog") or []))}, "dialog", read)
    yield from end_of(call)


def _name_parties(parties: list[Fields]) -> list[str]:
    names = [str(party.get("role") or party.get("name") or "party") for party in parties]
    counts = Counter(names)
    return [name if counts[name] == 1 and name != "party" else f"{name} {n}" for n, name in enumerate(names)]


def _body(part: Fields) -> Any:
    if part.get("encoding") == "base64url":
        return urlsafe_b64decode(part["body"] + "==").decode()
    return part["body"]


def _read_recording(record: Fields, number: int, start: int, call: str) -> Items:
    for analysis in record.get("analysis") or []:
        about = analysis.get("dialog", number)
        if analysis.get("type") == "transcript" and number in (about if isinstance(about, list) else [about]):
            body = _body(analysis)
            body = json.loads(body) if isinstance(body, str) and body.lstrip().startswith("{") else body
            if format_ := next((f for f in _TRANSCRIPTS if isinstance(body, dict) and f.recognises(body)), None):
                for item in guarded(lambda: format_.read(body, call), format_.name):  # noqa: B023 (called at once)
                    if isinstance(item, Speech):
                        clause = item.clause.model_copy(update={"dialog_id": call})
                        yield replace(item, clause=clause, order=(start + (clause.start_ms or 0),))
                    elif isinstance(item, InputError):
                        yield item
                return
    raise InputError(f"the recording has no transcript in one of: {', '.join(f.name for f in _TRANSCRIPTS)}")


VCON = Format("vCon", lambda record: "vcon" in record or {"parties", "dialog"} <= record.keys(), _read, live=False)
