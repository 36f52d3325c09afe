"""Writes calls of any size in each format that stream-coref reads. Live formats get final results and no partials."""

import csv
import io
import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.calls import Call
from stream_coref.formats import vendors
from stream_coref.formats.payloads import EVENTS

_CLAUSE_SECONDS = 5
_SPOKEN_SECONDS = 3  # the pause after it keeps subtitle cues from being joined


class Said(NamedTuple):
    number: int
    side: int  # 0 for the agent, 1 for anyone else
    text: str
    start: int  # seconds
    end: int

    @property
    def role(self) -> str:
        return ("agent", "customer")[self.side]


Writer = Callable[[str, list[Said]], str]  # from a call's id and clauses to its file


def write_call(format_name: str, name: str, call: Call) -> str:
    times = range(0, len(call) * _CLAUSE_SECONDS, _CLAUSE_SECONDS)
    clauses = [
        Said(position, int(speaker != "agent"), " ".join(text.split()), start, start + _SPOKEN_SECONDS)
        for position, ((speaker, text), start) in enumerate(zip(call, times, strict=True))
    ]
    return WRITERS[format_name](name, clauses)


def write_calls(folder: Path, format_name: str, calls: list[Call]) -> Path:
    """A new folder with a file for each call."""
    folder.mkdir()
    for number, call in enumerate(calls):
        (folder / f"{number:06}").write_text(write_call(format_name, f"call-{number}", call), encoding="utf-8")
    return folder


def _each_line(record: Callable[[str, Said], object], encode: Callable[..., str] = json.dumps) -> Writer:
    return lambda call, clauses: "".join(f"{encode(record(call, said))}\n" for said in clauses)


def _document(record: Callable[[str, list[Said]], object]) -> Writer:
    return lambda call, clauses: json.dumps(record(call, clauses), indent=2)


def _date(seconds: int) -> str:
    return datetime.fromtimestamp(1_700_000_000 + seconds, UTC).isoformat()


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _amazon(said: Said, text: str = "Content", id_: str = "Id") -> dict[str, object]:
    role = said.role.upper()
    times = {"BeginOffsetMillis": 1000 * said.start, "EndOffsetMillis": 1000 * said.end}
    return {id_: str(said.number), "ParticipantId": role, "ParticipantRole": role, text: said.text, **times}


def _contact_lens_live(call: str, said: Said) -> object:
    return {"ContactId": call, "EventType": "SEGMENTS", "Segments": [{"Transcript": _amazon(said)}]}


def _contact_lens_post_call(call: str, clauses: list[Said]) -> object:
    return {"CustomerMetadata": {"ContactId": call}, "Participants": [], "Transcript": list(map(_amazon, clauses))}


def _lca(call: str, said: Said) -> object:
    segment = {"SegmentId": str(said.number), "StartTime": said.start, "EndTime": said.end, "Transcript": said.text}
    return {"CallId": call, "EventType": "ADD_TRANSCRIPT_SEGMENT", "Channel": ("AGENT", "CALLER")[said.side], **segment}


def _genesys(call: str, said: Said) -> object:
    best = {"offsetMs": 1000 * said.start, "durationMs": 1000 * _SPOKEN_SECONDS, "transcript": said.text}
    channel = ("INTERNAL", "EXTERNAL")[said.side]
    utterance = {"utteranceId": str(said.number), "isFinal": True, "channel": channel, "alternatives": [best]}
    return {"eventBody": {"conversationId": call, "transcripts": [utterance]}}


def _twilio(call: str, said: Said) -> object:
    return {
        "CallSid": call,
        "TranscriptionSid": call,
        "TranscriptionEvent": "transcription-content",
        "SequenceId": said.number,
        "Timestamp": _date(said.start),
        "Final": "true",
        "Track": ("outbound_track", "inbound_track")[said.side],
        "TranscriptionData": json.dumps({"transcript": said.text}),
    }


def _deepgram_speech(said: Said) -> dict[str, object]:
    words = [{"word": word, "start": said.start, "end": said.end} for word in said.text.split()]
    return {"transcript": said.text, "words": words}


def _deepgram_live(call: str, said: Said) -> object:
    timing = {"start": said.start, "duration": _SPOKEN_SECONDS, "is_final": True, "speech_final": True}
    channel = {"channel_index": [said.side, 2], "channel": {"alternatives": [_deepgram_speech(said)]}}
    return {"type": "Results", **timing, **channel}


def _deepgram_prerecorded(call: str, clauses: list[Said]) -> object:
    utterances = [{"channel": s.side, "start": s.start, "end": s.end, **_deepgram_speech(s)} for s in clauses]
    return {"results": {"channels": [{}, {}], "utterances": utterances}}


def _assemblyai(call: str, said: Said) -> object:
    words = [{"text": word, "start": 1000 * said.start, "end": 1000 * said.end} for word in said.text.split()]
    turn = {"turn_order": said.number, "speaker_label": "AB"[said.side], "transcript": said.text, "words": words}
    return {"type": "Turn", "end_of_turn": True, "turn_is_formatted": True, **turn}


def _azure(call: str, said: Said) -> object:
    ticks = {"offset": said.start * 10**7, "duration": _SPOKEN_SECONDS * 10**7}
    data = {"resultStatus": "Final", "participantRawID": said.role, "text": said.text, **ticks}
    return {"kind": "TranscriptionData", "transcriptionData": data}


def _google(call: str, clauses: list[Said]) -> object:
    entries = [{"role": s.role.upper(), "text": s.text, "start_timestamp_usec": s.start * 10**6} for s in clauses]
    return {"entries": entries}


def _vcon(call: str, clauses: list[Said]) -> object:
    dialog = [{"type": "text", "start": _date(s.start), "originator": s.side, "body": s.text} for s in clauses]
    return {"uuid": call, "parties": [{"role": "agent"}, {"role": "customer"}], "dialog": dialog}


def _csv(call: str, clauses: list[Said]) -> str:
    rows = [("call_id", "speaker", "start", "text"), *((call, s.role, s.start, s.text) for s in clauses)]
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def _webvtt(call: str, clauses: list[Said]) -> str:
    cues = (f"{_clock(s.start)}.000 --> {_clock(s.end)}.000\n<v {s.role}>{s.text}</v>" for s in clauses)
    return "\n\n".join(["WEBVTT", *cues])


def _srt(call: str, said: Said) -> str:
    return f"{said.number + 1}\n{_clock(said.start)},000 --> {_clock(said.end)},000\n{said.role.title()}: {said.text}\n"


WRITERS: dict[str, Writer] = {
    EVENTS.name: _each_line(lambda call, said: {"dialog_id": call, "speaker": said.role, "text": said.text}),
    vendors.contact_lens.LIVE.name: _each_line(_contact_lens_live),
    vendors.contact_lens.POST_CALL.name: _document(_contact_lens_post_call),
    vendors.transcribe.LIVE.name: _each_line(lambda _, said: _amazon(said, "Transcript", "UtteranceId")),
    vendors.transcribe.POST_CALL.name: _document(lambda _, clauses: {"Transcript": list(map(_amazon, clauses))}),
    vendors.lca.LIVE.name: _each_line(_lca),
    vendors.genesys.LIVE.name: _each_line(_genesys),
    vendors.twilio.LIVE.name: _each_line(_twilio, urlencode),
    vendors.deepgram.LIVE.name: _each_line(_deepgram_live),
    vendors.deepgram.PRERECORDED.name: _document(_deepgram_prerecorded),
    vendors.assemblyai.LIVE.name: _each_line(_assemblyai),
    vendors.azure.LIVE.name: _each_line(_azure),
    vendors.google.INSIGHTS.name: _document(_google),
    vendors.vcon.VCON.name: _document(_vcon),
    "CSV": _csv,
    "WebVTT": _webvtt,
    "SRT": _each_line(_srt, str),
    "Text": _each_line(lambda _, said: f"{said.role.title()}: {said.text}", str),
}
UNWRITTEN = [format_.name for format_ in vendors.VENDORS if format_.name not in WRITERS]
