"""Times as transcripts write them, in milliseconds."""

import re
from datetime import UTC, datetime

from stream_coref.errors import InputError

CLOCK = r"-?(?:\d{1,3}:)?\d{1,4}:\d{1,2}(?:[.,]\d{1,9})?"

_CLOCK = re.compile(rf"({CLOCK})(?:\s*([ap])\.?m\.?)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d{1,20}(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_SURELY_MS = 1e11  # as seconds since 1970, this would be the year 5138


def from_seconds(seconds: float | str | None) -> int | None:
    return None if seconds is None else round(float(seconds) * 1000)


def parse_ms(value: object) -> int | None:
    """A number of milliseconds."""
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    if isinstance(value, str) and _GROUPED.fullmatch(text):
        raise InputError("the separator may mark thousands or decimals; write plain milliseconds")
    if not _NUMBER.fullmatch(text):
        raise InputError("not a plain number of milliseconds")
    return round(float(text.replace(",", ".")))


def parse_time(value: object) -> int | None:
    """Seconds, `[h:]mm:ss[.fff]`, or an ISO 8601 date and time, which counts from 1970 and is UTC unless it says."""
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        return round(number if number > _SURELY_MS else number * 1000)
    if clock := _CLOCK.fullmatch(text):
        parts = [float(part) for part in clock[1].lstrip("-").replace(",", ".").split(":")]
        if clock[2]:
            parts = [parts[0] % 12 + 12 * (clock[2].lower() == "p"), *parts[1:], 0][:3]
        seconds = sum(part * 60**power for power, part in enumerate(reversed(parts)))
        return from_seconds(-seconds if text.startswith("-") else seconds)
    try:
        moment = datetime.fromisoformat(text)
        return from_seconds(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    except ValueError:
        raise InputError("not seconds, h:mm:ss or an ISO 8601 time") from None
