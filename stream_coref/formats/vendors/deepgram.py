"""Deepgram: live results, Flux turns and prerecorded responses. Speakers are `channel 0`, `speaker 1` or both."""

from stream_coref.formats.items import Fields, Format, Items, Pause, Speech, clause_of, each, end_of, is_true
from stream_coref.formats.times import from_seconds

_LIVE_TYPES = ("Results", "UtteranceEnd", "SpeechStarted", "Metadata", "TurnInfo", "Connected")
_PAUSE = 0.8  # seconds

_Part = tuple[int | None, str, float, float]  # speaker, text, start and end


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
    parts = _split_words(best.get("words") or [])
    if len(parts) < 2:
        end = float(record["start"]) + float(record["duration"])
        parts = [(parts[0][0] if parts else None, best["transcript"], record["start"], end)]
    for speaker, text, start, end in parts:
        if text:  # silence is final too
            times = {"start_ms": from_seconds(start), "end_ms": from_seconds(end)}
            id_ = f"{channel}:{session}@{times['start_ms']}"
            clause = clause_of(call, _name(channel, channels, speaker), text, id=id_, **times)
            yield Speech(clause, "fragment", session=session)
    if is_true(record.get("speech_final")) or is_true(record.get("from_finalize")):
        yield Pause(call, f"{channel}:")


def _split_words(words: list[Fields]) -> list[_Part]:
    """Cut where the speaker changes or pauses."""
    runs: list[list[Fields]] = []
    for word in words:
        last = runs[-1][-1] if runs else None
        if not last or word.get("speaker") != last.get("speaker") or word["start"] - last["end"] > _PAUSE:
            runs.append([])
        runs[-1].append(word)
    texts = (" ".join(word.get("punctuated_word") or word["word"] for word in run) for run in runs)
    return [
        (run[0].get("speaker"), text, run[0]["start"], run[-1]["end"]) for run, text in zip(runs, texts, strict=True)
    ]


def _read_prerecorded(record: Fields, call: str) -> Items:
    results = record["results"]

    def say(channel: int, part: _Part, id_: str | None = None) -> Speech:
        speaker, text, start, end = part
        times = {"start_ms": from_seconds(start), "end_ms": from_seconds(end)}
        return Speech(clause_of(call, _name(channel, len(results["channels"]), speaker), text, id=id_, **times))

    def read(said: Fields) -> Items:
        part = said.get("speaker"), said["transcript"], said["start"], said["end"]
        yield say(int(said.get("channel") or 0), part, said.get("id"))

    if results.get("utterances") is not None:
        yield from each(results, "utterances", read)
    else:  # they come only on request
        for channel, heard in enumerate(results["channels"]):
            yield from (say(channel, part) for part in _split_words(heard["alternatives"][0]["words"]))
    yield from end_of(call)


LIVE = Format("Deepgram live", lambda record: record.get("type") in _LIVE_TYPES, _read_live, live=True)
PRERECORDED = Format(
    "Deepgram prerecorded",
    lambda record: isinstance(record.get("results"), dict) and "channels" in record["results"],
    _read_prerecorded,
    live=False,
)
