"""One invented call, written in every format with the delivery faults that its vendor is known for."""

import json
from urllib.parse import urlencode

from stream_coref.events import Clause
from stream_coref.formats.files import read_events
from stream_coref.formats.items import Fault

CALL = "c-41"
TURNS = [
    ("customer", 1000, 3000, "I ordered a lamp, a tall one."),
    ("agent", 3500, 9000, "Has it arrived? It left us at 10:30 on Monday."),
    ("customer", 5000, 5500, "Not yet."),
    ("agent", 9500, 11000, "Then I will trace it."),
]
TEXTS = [turn[3] for turn in TURNS]
DELIVERY = [0, 2, 1, 2, 3]  # the interjection finishes first, and comes twice
PARTIAL = "I ordered a lamb"


def read(folder, *contents, name="call", **options):
    """The clauses and the faults of files with these contents, which all have one name."""
    paths = []
    for content in contents:
        (home := folder / str(len(list(folder.iterdir())))).mkdir()
        paths.append(home / name)
        paths[-1].write_bytes(content if isinstance(content, bytes) else content.encode())
    found = list(read_events(paths, **options))
    return [c for c in found if isinstance(c, Clause)], [f for f in found if isinstance(f, Fault)]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def _live(record, *, partial=True, order=DELIVERY):
    guess = [record(0, *TURNS[0][:3], PARTIAL, False)] if partial else []
    return [*guess, *(record(n, *TURNS[n], True) for n in order)]


def _offsets(start, end):
    return {"BeginOffsetMillis": start, "EndOffsetMillis": end}


def _contact_lens(n, role, start, end, text, final):
    body = {"Id": f"u{n}", "ParticipantRole": role.upper(), **_offsets(start, end)}
    segment = {"Transcript": body | {"Content": text}} if final else {"Utterance": body | {"PartialContent": text}}
    return {"ContactId": CALL, "EventType": "SEGMENTS", "Segments": [segment]}


def _transcribe(n, role, start, end, text, final):
    event = {"UtteranceId": f"u{n}", "ParticipantRole": role.upper(), "IsPartial": not final, "Transcript": text}
    return {"UtteranceEvent": event | _offsets(start, end)}


def _lca_segment(n, role, start, end, text, final):
    channel = "AGENT" if role == "agent" else "CALLER"
    times = {"StartTime": start / 1000, "EndTime": end / 1000}
    return {"Channel": channel, "SegmentId": f"u{n}", "Transcript": text, "IsPartial": not final, **times}


def _genesys(n, role, start, end, text, final):
    channel = "INTERNAL" if role == "agent" else "EXTERNAL"
    best = {"transcript": text, "offsetMs": start, "durationMs": end - start}
    utterance = {"utteranceId": f"u{n}", "isFinal": final, "channel": channel, "alternatives": [best]}
    return {"detail": {"eventBody": {"conversationId": CALL, "transcripts": [utterance]}}}


def _twilio(n, role, start, end, text, final):
    return {
        "CallSid": CALL,
        "TranscriptionSid": "GT1",
        "SequenceId": str(8 + n if final else 1),
        "TranscriptionEvent": "transcription-content",
        "Track": "outbound_track" if role == "agent" else "inbound_track",
        "TranscriptionData": json.dumps({"transcript": text}),
        "Final": str(final).lower(),
    }


def deepgram(n, role, start, end, text, final, pause=True, words=()):
    return {
        "type": "Results",
        "channel_index": [int(role == "agent"), 2],
        "start": start / 1000,
        "duration": (end - start) / 1000,
        "is_final": final,
        "speech_final": final and pause,
        "channel": {"alternatives": [{"transcript": text, "words": words}]},
    }


def assemblyai(n, role, start, end, text, final, formatted=True):
    return {
        "type": "Turn",
        "turn_order": n,
        "end_of_turn": final,
        "turn_is_formatted": formatted,
        "transcript": text if formatted else text.lower(),
        "words": [{"start": start, "end": end}],
        "speaker_label": role[0].upper(),
    }


def _azure(n, role, start, end, text, final):
    data = {"text": text, "offset": start * 10_000, "duration": (end - start) * 10_000, "participantRawID": f"8:{role}"}
    status = "Final" if final else "intermediate"
    return {"kind": "TranscriptionData", "transcriptionData": data | {"resultStatus": status}}


def _cues(template):
    return "".join(
        template.format(n=n, role=role.title(), text=text, start=start / 1000, end=end / 1000)
        for n, (role, start, end, text) in enumerate(TURNS, 1)
    )


_LCA = {"EventType": "ADD_TRANSCRIPT_SEGMENT", "CallId": CALL}
_LCA_END = {"EventType": "END", "CallId": CALL}
_SEGMENTS = [{"Id": f"u{n}", "Content": text, **_offsets(s, e)} for n, (_, s, e, text) in enumerate(TURNS)]

LIVE = {
    "contact_lens": lines(*_live(_contact_lens), {"ContactId": CALL, "EventType": "COMPLETED"}),
    "transcribe": lines(*_live(_transcribe), {"CategoryEvent": {"MatchedCategories": []}}),
    "lca_flat": lines(
        *(_LCA | segment for segment in _live(_lca_segment)[:-1]),
        _LCA | _lca_segment(9, *TURNS[0], True) | {"Channel": "AGENT_ASSISTANT"},
        _LCA_END,
        _LCA | _lca_segment(3, *TURNS[3], True),
    ),
    "lca_transcript_event": lines(*(_LCA | {"TranscriptEvent": segment} for segment in _live(_lca_segment))),
    "lca_nested": lines(*(_LCA | record for record in _live(_transcribe)), _LCA_END),
    "genesys": lines({"topicName": "channel.metadata", "eventBody": {"message": "Heartbeat"}}, *_live(_genesys)),
    "twilio": "".join(urlencode(form) + "\n" for form in _live(_twilio)),
    "twilio_json": lines(*_live(_twilio)),
    "deepgram": lines(
        *_live(deepgram, order=[0]),
        deepgram(1, "agent", 3500, 4500, "Has it arrived?", True, pause=False),
        deepgram(2, *TURNS[2], True),
        *[deepgram(1, "agent", 4500, 9000, "It left us at 10:30 on Monday.", True)] * 2,
        deepgram(3, *TURNS[3], True, pause=False),
        {"type": "UtteranceEnd", "channel": [1, 2]},
    ),
    "assemblyai": lines(
        {"type": "Begin", "id": "s"},
        assemblyai(0, *TURNS[0][:3], PARTIAL, False),
        *(assemblyai(n, *TURNS[n], True, formatted) for n in DELIVERY for formatted in (False, True)),
        {"type": "Termination"},
    ),
    "azure": lines(
        {"kind": "TranscriptionMetadata", "transcriptionMetadata": {"callConnectionId": CALL}}, *_live(_azure)
    ),
}

DOCUMENTS = {
    "contact_lens_post_call": {
        "CustomerMetadata": {"ContactId": CALL},
        "Participants": [{"ParticipantId": role[0], "ParticipantRole": role.upper()} for role in ("agent", "customer")],
        "Transcript": [s | {"ParticipantId": turn[0][0]} for s, turn in zip(_SEGMENTS, TURNS, strict=True)],
    },
    "transcribe_post_call": {
        "Transcript": [s | {"ParticipantRole": turn[0].upper()} for s, turn in zip(_SEGMENTS, TURNS, strict=True)]
    },
    "deepgram_prerecorded": {
        "results": {
            "channels": [{}],
            "utterances": [
                {"id": f"u{n}", "speaker": int(role == "agent"), "start": s / 1000, "end": e / 1000, "transcript": text}
                for n, (role, s, e, text) in enumerate(TURNS)
            ],
        }
    },
    "google": {
        "entries": [
            {"role": "AGENT" if role == "agent" else "END_USER", "text": text, "start_timestamp_usec": start * 1000}
            for role, start, _, text in TURNS
        ]
    },
    "vcon": {
        "vcon": "0.4.0",
        "uuid": CALL,
        "subject": "A lamp",
        "parties": [{"tel": "+15550100"}, {"name": "Imre"}],
        "dialog": [
            {"type": "text", "start": f"1970-01-01T00:00:{s / 1000:06.3f}Z", "parties": int(role == "agent"), "body": t}
            for role, s, _, t in TURNS
        ],
    },
}
DOCUMENTS["vcon_recording"] = {
    "vcon": "0.4.0",
    "uuid": CALL,
    "dialog": [{"type": "recording", "start": "2026-05-01T09:00:00Z"}],
    "analysis": [{"type": "transcript", "dialog": 0, "body": json.dumps(DOCUMENTS["deepgram_prerecorded"])}],
}

CSV = "call_id,start_ms,end_ms,speaker,text\n" + "".join(f'{CALL},{s},{e},{r},"{t}"\n' for r, s, e, t in TURNS)
TEXT = _cues("{role}: {text}\n")

SAMPLES = {
    **LIVE,
    **{name: json.dumps(document, indent=2) for name, document in DOCUMENTS.items()},
    "teams": "WEBVTT\n\n" + _cues("x/{n}-0\n0:0:{start} --> 0:0:{end}\n<v {role}, A>{text}</v>\n\n"),
    "zoom": "WEBVTT\n\nNOTE by\nhand\n\n" + _cues("{n}\n00:{start:06.3f} --> 00:{end:06.3f}\nA {role}: {text}\n\n"),
    "srt": _cues("{n}\n00:00:{start:06.3f} --> 00:00:{end:06.3f}\n{role}: {text}\n\n").replace(".000", ",000"),
    "csv": CSV,
    "text": TEXT,
    "events": lines(*({"dialog_id": CALL, "speaker": r, "text": t, "start_ms": s} for r, s, _, t in TURNS)),
}
