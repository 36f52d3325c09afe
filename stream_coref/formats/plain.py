"""Text with lines such as `Agent: Hello`, perhaps with times, a title and wrapped lines. A file is one call."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from stream_coref.core.speakers import side_of
from stream_coref.errors import InputError
from stream_coref.events import MAX_DIALOG_CLAUSES
from stream_coref.formats.calls import UNNAMED
from stream_coref.formats.items import Entry, Fault, clause_of
from stream_coref.formats.lines import Line
from stream_coref.formats.times import CLOCK, parse_time

MAX_LINES = 10 * MAX_DIALOG_CLAUSES
SENTENCE_END = re.compile(r"[.?!…][\"'”’)\]]*$")

_DATE = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[T ])?"
_TIME = rf"{_DATE}{CLOCK}(?: ?[AaPp][Mm]\b|Z|\+\d\d:\d\d)?"
_SPAN = rf"({_TIME})(?: ?(?:-->|-|–) ?({_TIME}))?"
_LEADING_TIME = re.compile(rf"[\[(]?{_SPAN}[\])]?[\s|:–-]*")
_TRAILING_TIME = re.compile(rf"[\[(]{_SPAN}[\])]|(?<=\s){_SPAN}(?=:\s)")
_MARKER = re.compile(r"(?:[-*•>]{1,2}|\d{1,5}[.)])\s+")
_LABEL = re.compile(
    r"(?:\*\*|\[)?((?:[^\W\d_]|\+\d)[\w+.,'’()#@/ \xa0-]{0,59}?)(?:\*\*|\])?\s{0,9}[:：](?:\*\*)?(?!//)"
)
_NOT_SPEAKERS = re.compile(
    r"(call |start |end )?(date|time|duration|title|subject|notes?|summary|reason|language|queue|source|file|address"
    r"|e-?mail|phone|reference|participants|(exported|generated|recorded)( on| by)?)|call|.*\b(id|number|transcript)",
    re.IGNORECASE,
)
_PARTICLES = frozenset("al bin da de del der di du la le van von".split())


class Labelled(NamedTuple):
    """A line that may open a turn."""

    label: str
    text: str
    start: str | None
    end: str | None


def split_label(line: str) -> Labelled | None:
    line = line.strip()
    if marker := _MARKER.match(line):
        line = line[marker.end() :]
    if time := _LEADING_TIME.match(line):
        line = line[time.end() :]
    elif (time := _TRAILING_TIME.search(line, 0, 100)) and ":" not in line[: time.start()]:
        line = f"{line[: time.start()].rstrip()}:{line[time.end() :].lstrip().removeprefix(':')}"
    found = _LABEL.match(line)
    if not found or len(found[1].split()) > 5:
        return None
    text = line[found.end() :]
    if not time and found[1][-1].isdigit() and text[:2].isdigit():  # "Friday at 10:30"
        return None
    start, end, *_ = [*filter(None, time.groups() if time else ()), None, None]
    return Labelled(" ".join(found[1].split()), text.strip(), start, end)


def find_speakers(lines: Iterable[Labelled | None]) -> set[str]:
    """Which labels name speakers. A wrapped line can hold a colon too: "the trouble is: it leaks"."""
    labelled = [line for line in lines if line and not _NOT_SPEAKERS.fullmatch(line.label)]
    counts = Counter(line.label for line in labelled)
    timed = {line.label for line in labelled if line.start}
    all_lower = bool(labelled) and labelled[0].label.islower()

    def is_speaker(label: str) -> bool:
        words = [word for word in label.split() if word not in _PARTICLES and not word.isdigit()]
        if label in timed or not any(word[0].islower() for word in words):
            return not re.search(r"\w{4}\. ", label)  # "Thanks. Address: ..."
        if len(words) == 1:
            return all_lower or counts[label] > 1 or side_of(label) is not None
        return len(words) == 2 and (counts[label] > 1 or bool(side_of(words[0]))) and (all_lower or not label.islower())

    return set(filter(is_speaker, counts))


def recognises(head: Sequence[str]) -> bool:
    lines = [split_label(text) for text in head]
    speakers = find_speakers(lines)
    turns = [number for number, line in enumerate(lines) if line and line.label in speakers]
    return bool(turns) and (turns[0] == 0 or len(turns) > 1 or len(head) < 4)


@dataclass
class _Turn:
    line: Line
    opening: Labelled
    parts: list[str]


def read(source_lines: Iterable[Line], source: str) -> Iterator[Entry | Fault]:
    lines = list(islice(source_lines, MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise InputError(f"a text file is one call, of at most {MAX_LINES:,} lines; use CSV for many calls")
    lines = [line for line in lines if line.text.strip(" \t\xa0\n-=_*") or line.fault]
    openings = _find_openings(lines)
    uses = Counter(opening.label for opening in openings if opening)
    has_roles = {"agent", "customer"} <= set(map(side_of, uses))
    turns: list[_Turn] = []
    time_above = None
    for line, opening, following in zip(lines, openings, [*openings[1:], None], strict=True):
        place = f"{source}, line {line.number}"
        if opening:
            turns.append(_Turn(line, opening._replace(start=opening.start or time_above), [opening.text]))
            time_above = None
        if line.fault:
            yield Fault(place, line.fault)
        elif opening:
            if has_roles and uses[opening.label] == 1 and not side_of(opening.label) and not opening.start:
                yield Fault(place, "taken for a new speaker; if it is a wrapped line, indent it", is_error=False)
        elif following and (time := _LEADING_TIME.fullmatch(line.text.strip())):
            time_above = time[1]
        elif turns:
            turns[-1].parts.append(line.text.strip())
        else:
            yield Fault(place, "no speaker yet, so taken for a title", is_error=False)
    yield from (_finish(turn, source) for turn in turns if not turn.line.fault)


def _find_openings(lines: Sequence[Line]) -> list[Labelled | None]:
    """For each line, how it opens a turn, if it does. A speaker keeps the spelling that came first."""
    labelled = [split_label(line.text.encode(errors="replace").decode()) for line in lines]
    speakers = {speaker.casefold() for speaker in find_speakers(labelled)}
    uses = Counter(found.label.casefold() for found in labelled if found)
    is_punctuated = 2 * sum(bool(SENTENCE_END.search(line.text.rstrip())) for line in lines) > sum(uses.values())
    spellings: dict[str, str] = {}
    openings: list[Labelled | None] = []
    for number, (line, found) in enumerate(zip(lines, labelled, strict=True)):
        name = found.label.casefold() if found else ""
        in_sentence = is_punctuated and spellings and not SENTENCE_END.search(lines[number - 1].text.rstrip())
        is_doubtful = found and uses[name] == 1 and not side_of(name) and not found.start
        is_wrapped = is_doubtful and spellings and (line.text[0].isspace() or (in_sentence and len(spellings) > 1))
        if found and name in speakers and not is_wrapped:
            openings.append(found._replace(label=spellings.setdefault(name, found.label)))
        else:
            openings.append(None)
    return openings


def _finish(turn: _Turn, source: str) -> Entry | Fault:
    place, times = f"{source}, line {turn.line.number}", {}
    with suppress(InputError):  # a date in a local order; the lines are in order without it
        times = {"start_ms": parse_time(turn.opening.start), "end_ms": parse_time(turn.opening.end)}
    try:
        return Entry(place, clause_of(UNNAMED, turn.opening.label, " ".join(turn.parts).strip(), **times), "text")
    except InputError as error:
        return Fault(place, str(error))
