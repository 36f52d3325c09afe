"""The contract: what goes in, and what comes out. `docs/events.md` describes every field."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from stream_coref.errors import InputError

VERSION = 1
MAX_CLAUSE_LENGTH = 20_000
MAX_DIALOG_CLAUSES = 20_000

Kind = Literal["np", "vp", "s"]
Status = Literal["new", "linked", "non_referring", "unresolved"]
Name = Annotated[str, Field(min_length=1, max_length=256, pattern=r"\S")]
Count = Annotated[int, Field(ge=0, lt=2**63)]


class _Input(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    @classmethod
    def checked(cls, fields: dict[str, Any]) -> Self:
        """Validate `fields`, raising an `InputError` that names the faulty ones but not their values."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:5]]
            raise InputError("; ".join(f"{place}: {fault}" if place else fault for place, fault in faults)) from None


class Span(_Input):
    """A mention that the sender found. Offsets are code points, end excluded."""

    start: Count
    end: Count
    kind: Kind = "np"
    type: Name | None = None


class Clause(_Input):
    """Something said: a fragment, a sentence or a whole turn."""

    type: Literal["clause"] = "clause"
    dialog_id: Name
    speaker: Name
    text: Annotated[str, Field(max_length=MAX_CLAUSE_LENGTH)]
    seq: Count | None = None
    id: Name | None = None
    start_ms: Annotated[int, Field(gt=-(2**63), lt=2**63)] | None = None
    end_ms: Annotated[int, Field(gt=-(2**63), lt=2**63)] | None = None
    mentions: Annotated[tuple[Span, ...], Field(max_length=MAX_CLAUSE_LENGTH // 4)] | None = None
    dialog_acts: Annotated[tuple[Name, ...], Field(max_length=16)] | None = None
    task_stack: Annotated[tuple[Name, ...], Field(max_length=16)] | None = None

    @model_validator(mode="after")
    def _check_spans(self) -> Self:
        for number, span in enumerate(self.mentions or ()):
            if not span.start < span.end <= len(self.text):
                raise ValueError(f"mentions.{number} needs start < end <= {len(self.text)}, the length of text")
        return self


class End(_Input):
    """The dialog is over: publish its chains."""

    type: Literal["end"] = "end"
    dialog_id: Name


class Erase(_Input):
    """Forget the dialog."""

    type: Literal["erase"] = "erase"
    dialog_id: Name


Input = Clause | End | Erase


def parse_input(fields: object) -> Input:
    """Turn one decoded JSON or msgpack value into an input event."""
    if not isinstance(fields, dict):
        raise InputError("an event must be an object with dialog_id, speaker and text")
    match fields.get("type", "clause"):
        case "clause":
            return Clause.checked(fields)
        case "end":
            return End.checked(fields)
        case "erase":
            return Erase.checked(fields)
    raise InputError('type: must be "clause", "end" or "erase"')


@dataclass(frozen=True, slots=True)
class Mention:
    """Words of one clause. Offsets are code points, end excluded; clauses count from 0."""

    clause: int
    start: int
    end: int
    text: str
    kind: Kind


@dataclass(frozen=True, slots=True)
class ResolvedMention(Mention):
    """A mention and what it refers to. A pronoun that refers to nothing has no entity."""

    entity: str | None
    label: str | None
    type: str | None
    status: Status
    members: tuple[str, ...] = ()  # the entities that it takes together, as "they" may two things named apart


@dataclass(frozen=True, slots=True)
class Edit:
    """`text` replaces the clause's characters from `start` to `end` in its rewrite."""

    start: int
    end: int
    text: str
    antecedent: Mention


@dataclass(frozen=True, slots=True)
class Chain:
    """All mentions of one entity, in order."""

    entity: str
    label: str
    type: str
    mentions: tuple[Mention, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """A mention refers back."""

    type: Literal["link"] = "link"
    version: int = VERSION
    id: str
    dialog_id: str
    mention: Mention
    antecedent: Mention
    entity: str
    label: str
    confidence: float


@dataclass(frozen=True, slots=True, kw_only=True)
class ResolvedClause:
    """Everything known about one clause when it arrived."""

    type: Literal["clause"] = "clause"
    version: int = VERSION
    id: str
    dialog_id: str
    clause: int
    speaker: str
    text: str
    source_id: str | None
    start_ms: int | None
    end_ms: int | None
    mentions: tuple[ResolvedMention, ...]
    dialog_acts: tuple[str, ...]
    task_stack: tuple[str, ...]
    focus: tuple[str, ...]
    rewrite: str
    edits: tuple[Edit, ...]
    links: Annotated[list[Link], Field(exclude=True)]  # on the wire, each link is an event of its own

    @property
    def events(self) -> "list[Output]":
        """The clause's events in the order of publication: its links, then itself."""
        return [*self.links, self]


@dataclass(frozen=True, slots=True, kw_only=True)
class Chains:
    """The chains of a finished dialog. It is also a sequence of them."""

    type: Literal["chains"] = "chains"
    version: int = VERSION
    id: str
    dialog_id: str
    reason: str
    clustering: str
    fallback: bool  # the chosen clustering hit its work bound, so these are connected components
    chains: tuple[Chain, ...]

    def __iter__(self) -> Iterator[Chain]:
        return iter(self.chains)

    def __len__(self) -> int:
        return len(self.chains)

    def __getitem__(self, index: int) -> Chain:
        return self.chains[index]


@dataclass(frozen=True, slots=True, kw_only=True)
class Erased:
    """The service has forgotten the dialog. Whoever stores its events should delete them."""

    type: Literal["erased"] = "erased"
    version: int = VERSION
    id: str
    dialog_id: str


Output = Link | ResolvedClause | Chains | Erased
