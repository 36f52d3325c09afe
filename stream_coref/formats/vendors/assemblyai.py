"""AssemblyAI streaming (v3). With formatting on, each turn ends twice: as a draft, then formatted."""

from stream_coref.formats.items import Correction, Fields, Format, Items, Speech, clause_of, each, end_of, is_true

_TYPES = ("Begin", "Turn", "SpeakerRevision", "Termination")


def _name(label: str | None) -> str:
    return f"speaker {label}" if label else "speaker"


def _read(record: Fields, call: str) -> Items:
    def correct(revision: Fields) -> Items:
        turn = clause_of(call, _name(revision["speaker_label"]), "", id=revision["turn_order"])
        yield Correction(call, str(turn.id), turn.speaker)

    if record["type"] == "Turn" and is_true(record["end_of_turn"]) and record["transcript"]:
        words = record.get("words")
        times = {"start_ms": words[0]["start"], "end_ms": words[-1]["end"]} if words else {}
        clause = clause_of(
            call, _name(record.get("speaker_label")), record["transcript"], id=record["turn_order"], **times
        )
        yield Speech(clause, "formatted" if is_true(record.get("turn_is_formatted")) else "draft")
    elif record["type"] == "SpeakerRevision":
        yield from each(record, "revisions", correct)
    elif record["type"] == "Termination":
        yield from end_of(call)


LIVE = Format("AssemblyAI streaming", lambda record: record.get("type") in _TYPES, _read, live=True)
