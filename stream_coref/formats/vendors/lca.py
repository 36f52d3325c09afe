"""Amazon's Live Call Analytics. Its stream also carries Transcribe's and Contact Lens's records, as they are."""

from stream_coref.formats.items import Fields, Format, Items, Speech, clause_of, end_of, is_true
from stream_coref.formats.times import from_seconds
from stream_coref.formats.vendors.amazon import role_of

_NOT_SPEECH = ("AGENT_ASSISTANT", "CATEGORY_MATCH", "AGENT_VOICETONE", "CALLER_VOICETONE")


def _read(record: Fields, call: str) -> Items:
    call = record["CallId"] or call
    if record["EventType"] == "END":
        yield from end_of(call)
    elif record["EventType"] == "ADD_TRANSCRIPT_SEGMENT":
        segment = record.get("TranscriptEvent") or record
        if not is_true(segment.get("IsPartial")) and segment["Channel"] not in _NOT_SPEECH:
            role = role_of(segment["Channel"])
            start, end = from_seconds(segment.get("StartTime")), from_seconds(segment.get("EndTime"))
            id_ = segment.get("SegmentId") or segment.get("ResultId") or (None if start is None else f"{role}@{start}")
            yield Speech(clause_of(call, role, segment["Transcript"], id=id_, start_ms=start, end_ms=end))


LIVE = Format("Live Call Analytics", lambda record: {"CallId", "EventType"} <= record.keys(), _read, live=True)
