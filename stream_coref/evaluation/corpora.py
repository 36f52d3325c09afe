"""Labelled dialogs, and the JSON Lines format that holds one on each line."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from stream_coref.errors import InputError
from stream_coref.events import Kind


class Token(NamedTuple):
    start: int
    end: int
    upos: str
    xpos: str
    head: int  # a position among the clause's tokens; -1 for the root
    deprel: str


class LabelledMention(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    start: int
    end: int
    entity: str  # "speaker:NAME" for a speaker in person
    kind: Kind = "np"
    type: str | None = None
    members: tuple[str, ...] = ()  # the entities, named apart, that a plural pronoun is the first to take together
    link: str | None = None  # GUM's; "pred" marks a description after "be"


class Unlinked(BaseModel):
    """A pronoun that refers to nothing (expletive), or to nothing that was said (vague)."""

    start: int
    end: int
    status: Literal["expletive", "vague"]


class LabelledClause(BaseModel):
    speaker: str
    text: str
    mentions: list[LabelledMention] = []
    unlinked: list[Unlinked] = []
    dialog_acts: tuple[str, ...] = ()
    task_stack: tuple[str, ...] = ()
    segments: tuple[int, ...] = ()
    tokens: list[Token] = []


class LabelledDialog(BaseModel):
    dialog_id: str
    source: str = ""
    licence: str = ""
    labels: str = ""
    clauses: list[LabelledClause]


def read_jsonl(path: Path, lines: Iterable[str]) -> list[LabelledDialog]:
    dialogs = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                dialogs.append(LabelledDialog.model_validate_json(line))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise InputError(f"{path}, line {number}: not a labelled dialog ({place}: {fault['msg']})") from None
    return dialogs


def write_jsonl(path: Path, dialogs: Iterable[LabelledDialog]) -> None:
    lines = (dialog.model_dump_json(exclude_defaults=True) + "\n" for dialog in dialogs)
    path.write_text("".join(lines), encoding="utf-8")
