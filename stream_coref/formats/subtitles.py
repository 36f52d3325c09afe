"""WebVTT and SRT. The speaker is a voice tag (Teams) or a `Name:` (Zoom); a cue with neither keeps the last one."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from stream_coref.errors import InputError
from stream_coref.formats.calls import UNNAMED
from stream_coref.formats.items import Entry, Fault, Speech, clause_of
from stream_coref.formats.lines import Line
from stream_coref.formats.plain import MAX_LINES, SENTENCE_END, find_speakers, split_label
from stream_coref.formats.times import CLOCK, parse_time

_TIMING = re.compile(rf"\s*({CLOCK})\s*-->\s*({CLOCK})(?:\s+[a-zXY12]+:\S+)*\s*")
_VOICE = re.compile(r"<v(?:\.[^\s>]{1,99})?\s([^>]{1,256})>")
_STYLING = re.compile(rf"</?(?:[vcibu]|lang|ruby|rt|font)(?:[.\s][^<>]{{0,256}})?>|<{CLOCK}>|\{{\\an\d\}}")
_LONGEST_GAP_MS = 1000
_LONGEST_JOIN = 400  # characters


@dataclass
class _Cue:
    line: int
    start_ms: int
    end_ms: int
    texts: list[str] = field(default_factory=list)
    speaker: str = "speaker"


def recognises(head: Sequence[str]) -> bool:
    return head[0].lstrip().startswith("WEBVTT") or any(_TIMING.fullmatch(text) for text in head[:6])


def read(lines: Iterable[Line], source: str) -> Iterator[Entry | Fault]:
    cues: list[_Cue] = []
    for found in _find_cues(list(islice(lines, MAX_LINES + 1)), source):
        if isinstance(found, Fault):
            yield found
        else:
            cues.append(found)
    for turn in _join_sentences(_split_speakers(cues)):
        place = f"{source}, line {turn.line}"
        try:
            clause = clause_of(UNNAMED, turn.speaker, " ".join(turn.texts), start_ms=turn.start_ms, end_ms=turn.end_ms)
            yield Entry(place, Speech(clause), "subtitles")
        except InputError as error:
            yield Fault(place, str(error))


def _find_cues(lines: list[Line], source: str) -> Iterator[_Cue | Fault]:
    if len(lines) > MAX_LINES:
        raise InputError(f"a subtitle file is one call, of at most {MAX_LINES:,} lines")
    lines_with_text = [line for line in lines if line.text.strip() or line.fault]
    cue, in_note = None, False
    for line, following in zip(lines_with_text, [*lines_with_text[1:], Line(0, "")], strict=True):
        text = line.text.strip()
        after_blank = line.number == 1 or not lines[line.number - 2].text.strip()
        in_note = bool(re.match(r"(NOTE|STYLE|REGION|WEBVTT)(\s|$)", text)) if after_blank else in_note
        is_name = text.isdigit() or (after_blank and following.number == line.number + 1)
        if line.fault:
            yield Fault(f"{source}, line {line.number}", line.fault)
        elif timing := _TIMING.fullmatch(text):
            cue, in_note = _Cue(line.number, parse_time(timing[1]) or 0, parse_time(timing[2]) or 0), False
            yield cue
        elif re.match(r"-?\d[\w:.,]*\s*--?>", text):
            cue = _Cue(line.number, cue.end_ms if cue else 0, cue.end_ms if cue else 0)
            yield Fault(f"{source}, line {line.number}", "unreadable times; the cue is kept after the one before it")
            yield cue
        elif cue and not in_note and not (is_name and "->" in following.text and (cue.texts or after_blank)):
            cue.texts.append(text)


def _split_speakers(cues: list[_Cue]) -> list[_Cue]:
    """One cue for each speaker within a cue, without markup."""
    has_voices = any(_VOICE.search(text) for cue in cues for text in cue.texts)
    names = set() if has_voices else find_speakers(split_label(_clean(text)) for cue in cues for text in cue.texts)
    turns: list[_Cue] = []
    speaker = _Cue.speaker
    for cue in cues:
        turn = None
        for text in cue.texts:
            parts = [None, *_VOICE.split(text)]  # a voice, its text, a voice, its text...
            for voice, words in zip(parts[::2], map(_clean, map(str, parts[1::2])), strict=True):
                if (labelled := split_label(words)) and labelled.label in names:
                    voice, words = labelled.label, labelled.text
                if voice and _clean(voice) != speaker:
                    speaker, turn = _clean(voice), None
                if words:
                    if turn is None:
                        turns.append(turn := _Cue(cue.line, cue.start_ms, cue.end_ms, speaker=speaker))
                    turn.texts.append(words)
    return turns


def _clean(text: str) -> str:
    return html.unescape(_STYLING.sub("", text)).strip()


def _join_sentences(cues: list[_Cue]) -> list[_Cue]:
    """A cue holds what fits on the screen, and may stop in the middle of a noun phrase."""
    joined: list[_Cue] = []
    for cue in cues:
        last = joined[-1] if joined else None
        if (
            last
            and last.speaker == cue.speaker
            and 0 <= cue.start_ms - last.end_ms <= _LONGEST_GAP_MS
            and not SENTENCE_END.search(last.texts[-1])
            and sum(map(len, last.texts + cue.texts)) <= _LONGEST_JOIN
        ):
            last.texts += cue.texts
            last.end_ms = cue.end_ms
        else:
            joined.append(cue)
    return joined
