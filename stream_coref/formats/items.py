"""What readers yield: input events, and the few things that vendors send which are not yet events."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from stream_coref.errors import InputError
from stream_coref.events import Clause, End, Input

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Speech:
    """A vendor's final text. Unlike a bare `Clause`, it may be joined, revised and put in time order."""

    clause: Clause
    # Fragments are joined until a pause. A draft waits for its formatted turn, which may never come.
    stage: Literal["whole", "fragment", "draft", "formatted"] = "whole"
    order: tuple[int, ...] | None = None  # its place in the call, where `start_ms` does not tell
    row: int | None = None  # its number in a table, which counts only if the call has no times
    session: str = ""  # clocks restart with each session

    @property
    def dialog_id(self) -> str:
        return self.clause.dialog_id


@dataclass(frozen=True, slots=True)
class Pause:
    """The fragments heard on a channel so far make a clause."""

    dialog_id: str
    channel: str  # the start of the ids of its fragments


@dataclass(frozen=True, slots=True)
class Correction:
    """An earlier utterance had another speaker. Only a file can be put right."""

    dialog_id: str
    utterance: str
    speaker: str


@dataclass(frozen=True, slots=True)
class Opening:
    """Names the call for the records that follow it in a file."""

    dialog_id: str


@dataclass(frozen=True, slots=True)
class Original:
    """The vCon that a call came from, so that its chains can be written back."""

    dialog_id: str
    document: Fields


Item = Input | Speech | Pause | Correction | Opening | Original
Items = Iterator[Item | InputError]  # a faulty utterance does not take its neighbours with it


class Format(NamedTuple):
    """A kind of record. `read` takes the record, and the call id to use if it names none."""

    name: str
    recognises: Callable[[Fields], bool]
    read: Callable[[Fields, str], Items]
    live: bool  # a record is a part of a call, which may go on in another file


class Fault(NamedTuple):
    """Something wrong with the input. Neither field holds transcript text."""

    place: str
    message: str
    is_error: bool = True  # False for a notice, when nothing that was said is lost

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class Entry(NamedTuple):
    """An item and where it came from."""

    place: str
    item: Item
    format: str
    live: bool = False


def clause_of(call: object, speaker: object, text: object, **optional: object) -> Clause:
    """A checked clause. The two usual roles are spelled one way, whatever the source."""
    if call == "":
        raise InputError("the payload names no call; put the call id in the record's key")
    if isinstance(speaker, str):
        name = " ".join(speaker.split())
        speaker = name.lower() if name.lower() in ("agent", "customer") else name
    return Clause.checked({"dialog_id": call, "speaker": speaker, "text": text, **optional})


def end_of(call: object) -> Items:
    """The end of the call, if it is known which."""
    if call != "":
        yield End.checked({"dialog_id": call})


def guarded(read: Callable[[], Iterable[Item | InputError]], place: str) -> Items:
    """Run a reader, turning whatever it trips over into an error that quotes no value."""
    try:
        for item in read():
            yield InputError(f"{place}: {item}") if isinstance(item, InputError) else item
    except InputError as error:
        yield InputError(f"{place}: {error}")
    except KeyError as error:  # readers index by constant names only
        yield InputError(f"{place}: {error.args[0]} is missing")
    except (TypeError, ValueError, AttributeError, IndexError, ArithmeticError, RecursionError):
        yield InputError(f"{place}: a field is empty or has the wrong type")


def each(record: Fields, name: str, read: Callable[[Any], Iterable[Item | InputError]]) -> Items:
    """Read each element of the list `record[name]`, if there is one."""
    elements = record.get(name) or []
    if not isinstance(elements, list):
        raise InputError(f"{name} must be a list")
    for number, element in enumerate(elements):
        yield from guarded(lambda: read(element), f"{name}.{number}")  # noqa: B023 (called at once)


def is_true(flag: object) -> bool:
    """Flags also come as strings, and "false" is truthy."""
    return str(flag).strip().lower() in ("true", "1", "yes")
