"""Chains as the analysis of a vCon (syntax 0.4.0)."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import TextIO
from uuid import NAMESPACE_OID, uuid5

from stream_coref.events import VERSION
from stream_coref.outputs.calls import Fields, ResolvedCall, gather_calls

_EPOCH = datetime.fromtimestamp(0, UTC)
_FURTHEST_MS = 6e13  # dates begin with the year 1


def write_vcons(events: Iterable[Fields], file: TextIO, originals: dict[str, Fields]) -> None:
    """One vCon a line. A call that is among `originals` is taken from there, and keeps all that it held."""
    for call in gather_calls(events):
        vcon = originals.pop(call.id, None) or _build(call)
        others = [a for a in vcon.get("analysis") or [] if not isinstance(a, dict) or a.get("vendor") != "stream-coref"]
        print(json.dumps(vcon | {"analysis": [*others, _analyse(call, vcon)]}), file=file, flush=True)


def _analyse(call: ResolvedCall, vcon: Fields) -> Fields:
    clause_fields = ("clause", "source_id", "speaker", "start_ms", "end_ms", "rewrite")
    return {
        "type": "coreference",
        "dialog": list(range(len(vcon["dialog"]))),
        "vendor": "stream-coref",
        "product": "stream-coref",
        "schema": f"stream-coref/{VERSION}",
        "mediatype": "application/json",
        "encoding": "json",
        "body": {
            "dialog_id": call.id,
            "clauses": [{name: clause[name] for name in clause_fields} for clause in call.clauses],
            "chains": call.chains,
        },
    }


def _build(call: ResolvedCall) -> Fields:
    speakers = {name: n for n, name in enumerate(dict.fromkeys(clause["speaker"] for clause in call.clauses))}
    return {
        "vcon": "0.4.0",
        "uuid": str(uuid5(NAMESPACE_OID, call.ending["id"])),
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "parties": [{"name": name} for name in speakers],
        "dialog": [_build_dialog(clause, speakers[clause["speaker"]]) for clause in call.clauses],
    }


def _build_dialog(clause: Fields, party: int) -> Fields:
    start_ms, end_ms = clause["start_ms"], clause["end_ms"]
    start = _EPOCH + timedelta(milliseconds=start_ms if start_ms and abs(start_ms) < _FURTHEST_MS else 0)
    dialog = {"type": "text", "start": start.isoformat(timespec="milliseconds"), "parties": party}
    if start_ms is not None and end_ms is not None and start_ms <= end_ms:
        dialog["duration"] = (end_ms - start_ms) / 1000
    if clause["text"] is not None:
        dialog |= {"mediatype": "text/plain", "encoding": "none", "body": clause["text"]}
    return dialog
