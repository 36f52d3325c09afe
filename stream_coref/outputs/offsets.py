"""The offsets-only mode: events that hold no transcript text."""

from typing import Any

from stream_coref.core.speakers import side_of

# A field is emptied unless it is listed here, so a new one cannot leak by being forgotten.
_KEPT = frozenset(
    """type version id dialog_id source_id clause start end start_ms end_ms kind entity status members confidence
    dialog_acts task_stack focus reason clustering fallback""".split()
)
_NESTED = frozenset("mention antecedent mentions edits chains".split())


def offsets_only(event: dict[str, Any]) -> dict[str, Any]:
    """The event with null for every `text`, `rewrite` and `label`. Ids, offsets, times and types stay.

    A speaker can be a person's name or phone number, and a hash of one is easily reversed. So `speaker` becomes
    "agent" or "customer" where its name tells, and "speaker" elsewhere.
    """
    return {name: _project(name, value) for name, value in event.items()}


def _project(name: str, value: Any) -> Any:
    if name in _NESTED:
        return offsets_only(value) if isinstance(value, dict) else [offsets_only(part) for part in value]
    if name == "speaker":
        return side_of(value) or "speaker"
    return value if name in _KEPT else None
