"""Amazon Connect Contact Lens: the Kinesis stream, and the post-call file."""

from stream_coref.formats.items import Fields, Format, Items, each, end_of
from stream_coref.formats.vendors.amazon import read_segment


def _read_live(record: Fields, call: str) -> Items:
    call = record.get("ContactId") or call

    def read(segment: Fields) -> Items:
        if final := segment.get("Transcript"):  # an "Utterance" is a partial, whose words come again here
            yield read_segment(final, call, final["ParticipantRole"], final["Content"], final.get("Id"))

    yield from each(record, "Segments", read)
    if record.get("EventType") in ("COMPLETED", "FAILED"):
        yield from end_of(call)


def _read_post_call(record: Fields, call: str) -> Items:
    call = (record.get("CustomerMetadata") or {}).get("ContactId") or call
    roles = {party["ParticipantId"]: party.get("ParticipantRole") for party in record["Participants"]}

    def read(turn: Fields) -> Items:
        if turn.get("Type") != "EVENT":  # someone joined or left a chat
            role = turn.get("ParticipantRole") or roles.get(turn["ParticipantId"]) or turn["ParticipantId"]
            yield read_segment(turn, call, role, turn["Content"], turn.get("Id"))

    yield from each(record, "Transcript", read)
    yield from end_of(call)


LIVE = Format(
    "Contact Lens live",
    lambda record: "Segments" in record or ({"ContactId", "EventType"} <= record.keys() and "CallId" not in record),
    _read_live,
    live=True,
)
POST_CALL = Format(
    "Contact Lens post-call",
    lambda record: {"Participants", "Transcript"} <= record.keys(),
    _read_post_call,
    live=False,
)
