"""Output events as their consumers meet them: checked, since anyone can write to a topic, and maybe without text."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from stream_coref.errors import InputError
from stream_coref.events import MAX_CLAUSE_LENGTH, VERSION, Kind, Status

# PostgreSQL refuses NUL and browsers hide it. One character takes its place, so offsets still hold.
_NO_NUL = AfterValidator(lambda text: text.replace("\0", "\N{REPLACEMENT CHARACTER}"))

Text = Annotated[str, Field(min_length=0), _NO_NUL]  # any constraint makes pydantic refuse lone surrogates
Name = Annotated[str, Field(min_length=1, max_length=256), _NO_NUL]
Index = Annotated[int, Field(ge=0, lt=2**31)]
Offset = Annotated[int, Field(ge=0, le=MAX_CLAUSE_LENGTH)]
Milliseconds = Annotated[int, Field(gt=-(2**63), lt=2**63)]
Place = tuple[int, int, int, Kind]  # clause, start, end, kind


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention:
    clause: Index
    start: Offset
    end: Offset
    kind: Kind
    text: Text | None = None

    @property
    def place(self) -> Place:
        return self.clause, self.start, self.end, self.kind


@dataclass(frozen=True, slots=True, kw_only=True)
class ResolvedMention(Mention):
    status: Status
    entity: Name | None = None
    label: Text | None = None
    type: Name | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    start: Offset
    end: Offset
    text: Text | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Chain:
    entity: Name
    mentions: tuple[Mention, ...]
    label: Text | None = None
    type: Name | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    type: str
    id: Name
    dialog_id: Name


@dataclass(frozen=True, slots=True, kw_only=True)
class Link(Event):
    mention: Mention
    antecedent: Mention
    entity: Name
    confidence: Annotated[float, Field(allow_inf_nan=False)]

    @property
    def clause(self) -> int:
        return self.mention.clause


@dataclass(frozen=True, slots=True, kw_only=True)
class Clause(Event):
    clause: Index
    speaker: Name
    mentions: tuple[ResolvedMention, ...]
    text: Text | None = None
    rewrite: Text | None = None
    edits: tuple[Edit, ...] = ()
    source_id: Name | None = None
    start_ms: Milliseconds | None = None
    end_ms: Milliseconds | None = None
    dialog_acts: tuple[Name, ...] = ()
    task_stack: tuple[Name, ...] = ()
    focus: tuple[Name, ...] = ()
    part: Index = 0  # the parts of a huge clause share out its mentions and edits


@dataclass(frozen=True, slots=True, kw_only=True)
class Chains(Event):
    reason: Name
    chains: tuple[Chain, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Erased(Event):
    pass


_ADAPTERS: dict[str, TypeAdapter[Event]] = {
    kind.__name__.lower(): TypeAdapter(kind) for kind in (Link, Clause, Chains, Erased)
}


def read_event(fields: object) -> Event:
    """Check one decoded event. The error names the faulty field, never its value."""
    if not isinstance(fields, dict) or not isinstance(kind := fields.get("type"), str) or kind not in _ADAPTERS:
        raise InputError(f"not an output event: its type must be one of {', '.join(_ADAPTERS)}")
    if fields.get("version") != VERSION:
        raise InputError(f"version: this release reads events of version {VERSION}")
    try:
        return _ADAPTERS[kind].validate_python(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
