"""Deepgram: live results, Flux turns and prerecorded responses. Speakers are `channel 0`, `speaker 1` or both."""

from itertools import groupby

from stream_coref.errors import InputError
from stream_coref.formats.items import Fields, Format, Items, Pause, Speech, clause_of, each, end_of, is_true
from stream_coref.formats.times import from_seconds

_LIVE_TYPES = ("Results", "UtteranceEnd", "SpeechStarted", "Metadata", "TurnInfo", "Connected")


def _name(channel: int, channels: int, speaker: int | None) -> str:
    if speaker is None:
        return f"channel {channel}"
    return f"channel {channel} speaker {speaker}" if channels > 1 else f"speaker {speaker}"


def _read_live(record: Fields, call: str) -> Items:
    if record["type"] == "Results" and is_true(record["is_final"]):
        yield from _read_result(record, call)
    elif record["type"] == "UtteranceEnd":
        yield Pause(call, f"{int(record['channel'][0])}:")
    elif record["type"] == "TurnInfo" and record["event"] == "EndOfTurn":
        session = str(record.get("request_id", ""))
        times = {f"{edge}_ms": from_seconds(record.get(f"audio_window_{edge}")) for edge in ("start", "end")}
        clause = clause_of(call, "channel 0", record["transcript"], id=f"{session}@{record['turn_index']}", **times)
        yield Speech(clause, session=session)
    elif record["type"] == "Metadata" and record.get("duration"):
        yield from end_of(call)


def _read_result(record: Fields, call: str) -> Items:
    channel, channels = map(int, [*(record.get("channel_index") or [0]), 1][:2])
    session = str((record.get("metadata") or {}).get("request_id", ""))
    best = record["channel"]["alternatives"][0]
    turns = [(speaker, list(words)) for speaker, words in groupby(best.get("words") or [], lambda w: w.get("speaker"))]
    if len(turns) > 1:
        parts = [
            (
                speaker,
                " ".join(w.get("punctuated_word") or w["word"] for w in words),
                words[0]["start"],
                words[-1]["end"],
            )
            for speaker, words in turns
        ]
    else:
        end = float(record["start"]) + float(record["duration"])
        parts = [(turns[0][0] if turns else None, best["transcript"], record["start"], end)]
    for speaker, text, start, end in parts:
        if text:  # silence is final too
            times = {"start_ms": from_seconds(start), "end_ms": from_seconds(end)}
            id_ = f"{channel}:{session}@{times['start_ms']}"
            clause = clause_of(call, _name(channel, channels, speaker), text, id=id_, **times)
            yield Speech(clause, "fragment", session=session)
    if is_true(record.get("speech_final")) or is_true(record.get("from_finalize")):
        yield Pause(call, f"{channel}:")


def _read_prerecorded(record: Fields, call: str) -> Items:
    results = record["results"]
    if results.get("utterances") is None:
        raise InputError("results.utterances is missing; transcribe with utterances=true")

    def read(utterance: Fields) -> Items:
        speaker = _name(int(utterance.get("channel") or 0), len(results["channels"]), utterance.get("speaker"))
        times = {f"{edge}_ms": from_seconds(utterance[edge]) for edge in ("start", "end")}
        yield Speech(clause_of(call, speaker, utterance["transcript"], id=utterance.get("id"), **times))

    yield from each(results, "utterances", read)
    yield from end_of(call)


LIVE = Format("Deepgram live", lambda record: record.get("type") in _LIVE_TYPES, _read_live, live=True)
PRERECORDED = Format(
    "Deepgram prerecorded",
    lambda record: isinstance(record.get("results"), dict) and "channels" in record["results"],
    _read_prerecorded,
    live=False,
)
