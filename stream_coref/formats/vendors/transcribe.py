"""Amazon Transcribe Call Analytics: the stream, bare or inside a Live Call Analytics record, and the post-call file."""

from stream_coref.formats.items import Fields, Format, Items, each, end_of, is_true
from stream_coref.formats.vendors.amazon import read_segment


def _read_live(record: Fields, call: str) -> Items:
    event = record if "UtteranceId" in record else record.get("UtteranceEvent")
    if event and not is_true(event.get("IsPartial")):
        call = record.get("CallId") or call
        yield read_segment(event, call, event["ParticipantRole"], event["Transcript"], event.get("UtteranceId"))


def _read_post_call(record: Fields, call: str) -> Items:
    def read(turn: Fields) -> Items:
        yield read_segment(turn, call, turn["ParticipantRole"], turn["Content"], turn.get("Id"))

    yield from each(record, "Transcript", read)
    yield from end_of(call)


LIVE = Format(
    "Transcribe Call Analytics live",
    lambda record: any(record.get(name) for name in ("UtteranceEvent", "UtteranceId", "CategoryEvent")),
    _read_live,
    live=True,
)
POST_CALL = Format(
    "Transcribe Call Analytics post-call",
    lambda record: isinstance(record.get("Transcript"), list),
    _read_post_call,
    live=False,
)
