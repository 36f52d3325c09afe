"""Google Conversational Insights: one conversation a file."""

from stream_coref.formats.items import Fields, Format, Items, Speech, clause_of, each, end_of


def _read(record: Fields, call: str) -> Items:
    def read(entry: Fields) -> Items:
        role = entry["role"].lower() if entry.get("role") else f"user {entry['user_id']}"
        microseconds = entry.get("start_timestamp_usec")
        start_ms = None if microseconds is None else int(microseconds) // 1000
        yield Speech(clause_of(call, "customer" if role == "end_user" else role, entry["text"], start_ms=start_ms))

    yield from each(record, "entries", read)
    yield from end_of(call)


INSIGHTS = Format("Google Insights", lambda record: isinstance(record.get("entries"), list), _read, live=False)
