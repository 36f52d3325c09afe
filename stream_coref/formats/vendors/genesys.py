"""Genesys Cloud transcription notifications, from the WebSocket or through EventBridge."""

from stream_coref.formats.items import Fields, Format, Items, Speech, clause_of, each, end_of, is_true

_ROLES = {"internal": "agent", "external": "customer"}


def _body(record: Fields) -> Fields:
    for wrapper in ("detail", "eventBody"):
        if isinstance(record.get(wrapper), dict):
            record = record[wrapper]
    return record


def _recognises(record: Fields) -> bool:
    body = _body(record)
    is_heartbeat = record.get("topicName") == "channel.metadata"
    return is_heartbeat or ("conversationId" in body and ("transcripts" in body or "communicationId" in body))


def _read(record: Fields, call: str) -> Items:
    body = _body(record)
    call = body.get("conversationId") or call
    leg_start = int(body.get("transcriptionStartTimeMs") or 0)  # offsets restart with each leg of the call

    def read(utterance: Fields) -> Items:
        if is_true(utterance["isFinal"]):
            best, channel = utterance["alternatives"][0], utterance["channel"].lower()
            start, text = int(best["offsetMs"]), best.get("decoratedTranscript") or best["transcript"]
            times = {"start_ms": start, "end_ms": start + int(best.get("durationMs") or 0)}
            clause = clause_of(call, _ROLES.get(channel, channel), text, id=utterance.get("utteranceId"), **times)
            yield Speech(clause, order=(leg_start + start,))

    batch = each(body, "transcripts", read)  # grouped by channel
    yield from sorted(batch, key=lambda item: (item.order or ()) if isinstance(item, Speech) else ())
    if (body.get("status") or {}).get("status") == "SESSION_ENDED":
        yield from end_of(call)


LIVE = Format("Genesys Cloud", _recognises, _read, live=True)
