"""The user's own field names, and their names for speakers."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from stream_coref.errors import InputError
from stream_coref.events import Clause
from stream_coref.formats.items import Correction, Fields, Format, Item, Items, Speech, clause_of, each, end_of, is_true
from stream_coref.formats.times import parse_ms, parse_time

FIELDS = "dialog_id speaker text id seq start_ms end_ms start end final partial hangup".split()
_LIST = re.compile(r"(.+)\[\]\.")


@dataclass(frozen=True)
class FieldMapping:
    """`fields` maps each of `FIELDS` to a CSV column or a JSON path, such as `call.id` or `turns[].words`.

    A field that is left out is looked for under its own name, except `id` and `seq`: a wrong guess at those would drop
    clauses. `final`, `partial` and `hangup` are conditions: a path to a flag, or `path=value`.
    `speakers` renames the speakers of any format, whatever their letter case, as in `{"channel 0": "customer"}`.
    """

    fields: Mapping[str, str] = field(default_factory=dict)
    speakers: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := self.fields.keys() - set(FIELDS):
            raise InputError(f"cannot map the field {min(unknown)!r}; choose from {', '.join(FIELDS)}")
        if len(self._lists()) > 1 or any(path.count("[]") > 1 for path in self.fields.values()):
            raise InputError("a field mapping can go through only one list ([])")
        for name in self.speakers.values():
            clause_of("any", name, "")

    @classmethod
    def parse(cls, fields: Iterable[str], speakers: Iterable[str]) -> Self:
        """From options such as `text=payload.words` and `channel 0=customer`."""
        return cls(dict(map(_split, fields)), dict(map(_split, speakers)))

    @property
    def format(self) -> Format:
        return Format("mapped JSON", lambda _: True, self._read, live=not self._lists())

    def rename_speaker(self, item: Item) -> Item:
        match item:
            case Speech(clause=clause) if name := self._new_name(clause.speaker):
                return replace(item, clause=clause.model_copy(update={"speaker": name}))
            case Clause(speaker=speaker) if name := self._new_name(speaker):
                return item.model_copy(update={"speaker": name})
            case Correction(speaker=speaker) if name := self._new_name(speaker):
                return replace(item, speaker=name)
        return item

    def _new_name(self, speaker: str) -> str | None:
        in_any_case = (new for old, new in self.speakers.items() if old.casefold() == speaker.casefold())
        return self.speakers.get(speaker) or next(in_any_case, None)

    def _lists(self) -> set[str]:
        return {found[1] for path in self.fields.values() if (found := _LIST.match(path))}

    def _read(self, record: Fields, call: str) -> Items:
        if not (lists := self._lists()):
            yield from self._read_utterance(record, record, call)
            return
        path = lists.pop()
        if (turns := _follow(record, path)) is None:
            raise InputError(f"{path} is missing")
        yield from each({path: turns}, path, lambda turn: self._read_utterance(record, turn, call))
        named = self._find("dialog_id", record, {})
        yield from end_of(call if named is None else named)

    def _read_utterance(self, record: Fields, turn: Fields, call: str) -> Items:
        def find(name: str, *, required: bool = False) -> Any:
            value = self._find(name, record, turn)
            if value is None and required:
                raise InputError(f"{self.fields.get(name, name)} is missing")
            return value

        def holds(name: str) -> bool:
            _, compares, wanted = self.fields[name].partition("=")
            found = find(name, required=name == "final")
            return str(found).lower() == wanted.lower() if compares else is_true(found)

        named = find("dialog_id", required="dialog_id" in self.fields)
        dialog_id = call if named is None else named
        hangs_up = "hangup" in self.fields and holds("hangup")
        if find("text") or not hangs_up:
            if ("partial" in self.fields and holds("partial")) or ("final" in self.fields and not holds("final")):
                return
            times = {
                f"{edge}_ms": parse_time(find(edge)) if edge in self.fields else parse_ms(find(f"{edge}_ms"))
                for edge in ("start", "end")
            }
            said = find("speaker", required=True), find("text", required=True)
            yield Speech(clause_of(dialog_id, *said, id=find("id"), seq=find("seq"), **times))
        if hangs_up:
            yield from end_of(dialog_id)

    def _find(self, name: str, record: Fields, turn: Fields) -> Any:
        if name not in self.fields:
            if name in ("id", "seq"):
                return None
            return turn.get(name, record.get(name) if name == "dialog_id" else None)
        _, in_list, path = self.fields[name].partition("=")[0].rpartition("[].")
        return _follow(turn if in_list else record, path)


def _split(pair: str) -> tuple[str, str]:
    name, _, value = map(str.strip, pair.partition("="))
    if not name or not value:
        raise InputError(f"{pair!r} must have the form NAME=VALUE")
    return name, value


def _follow(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:
        return value[path]
    for step in path.split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


NO_MAPPING = FieldMapping()
