"""Azure Communication Services real-time transcription. Only the first message names the call."""

from zlib import crc32

from stream_coref.events import End
from stream_coref.formats.items import Fields, Format, Items, Opening, Speech, clause_of

_TICKS_PER_MS = 10_000


def _read(record: Fields, call: str) -> Items:
    if record["kind"] == "TranscriptionMetadata":
        yield Opening(End.checked({"dialog_id": record["transcriptionMetadata"]["callConnectionId"]}).dialog_id)
        return
    data = record["transcriptionData"]
    if data["resultStatus"].lower() == "final":
        speaker, offset, duration = data["participantRawID"], int(data["offset"]), int(data.get("duration") or 0)
        times = {"start_ms": offset // _TICKS_PER_MS, "end_ms": (offset + duration) // _TICKS_PER_MS}
        # The speaker can be a phone number. One byte tells two apart, and gives neither away.
        id_ = f"{crc32(speaker.encode()) % 256:02x}@{offset}"
        yield Speech(clause_of(call, speaker, data["text"], id=id_, **times))


LIVE = Format(
    "Azure Communication Services",
    lambda record: record.get("kind") in ("TranscriptionMetadata", "TranscriptionData"),
    _read,
    live=True,
)
