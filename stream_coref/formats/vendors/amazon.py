"""What Amazon's formats have in common."""

from stream_coref.formats.items import Fields, Speech, clause_of
from stream_coref.formats.times import parse_ms, parse_time


def role_of(name: str) -> str:
    return "customer" if name.upper() == "CALLER" else name.lower()


def read_segment(segment: Fields, call: str, role: str, text: str, id_: str | None) -> Speech:
    start_ms = parse_ms(segment.get("BeginOffsetMillis"))
    if start_ms is None:  # chats have a time of day in place of offsets
        start_ms = parse_time((segment.get("Time") or segment).get("AbsoluteTime"))
    end_ms = parse_ms(segment.get("EndOffsetMillis"))
    return Speech(clause_of(call, role_of(role), text, id=id_, start_ms=start_ms, end_ms=end_ms))
