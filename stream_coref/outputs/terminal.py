"""Calls for people to read. Each chain has a colour and, so that colour is not needed, a number."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from rich.console import Console
from rich.table import Table
from rich.text import Text

from stream_coref.core.lexicon import SPEAKER_PRONOUNS
from stream_coref.outputs.calls import Fields, gather_calls
from stream_coref.outputs.escaping import printable

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SPEAKER_WIDTH = 16

Marks = list[tuple[int, int, int]]  # start, end and the number of the chain


def show_calls(events: Iterable[Fields], console: Console) -> None:
    """Print each call once it is whole, when even first mentions are known to be in a chain."""
    for call in gather_calls(events):
        chains = _about_things(call.chains)
        marks: dict[int, Marks] = {}
        for number, chain in enumerate(chains, 1):
            for mention in chain["mentions"]:
                marks.setdefault(mention["clause"], []).append((mention["start"], mention["end"], number))
        console.rule(Text(printable(call.id), "bold"), align="left", style="dim")
        rows = [(clause["speaker"], _draw(clause, marks.get(clause["clause"], []))) for clause in call.clauses]
        console.print(_tabulate(rows), "")
        _show_chains(enumerate(chains, 1), console)


def show_live(events: Iterable[Fields], console: Console) -> None:
    """Print each clause as it comes, with the mentions that refer back."""
    latest = None
    for event in events:
        if event["dialog_id"] != latest:
            latest = event["dialog_id"]
            console.rule(Text(printable(latest), "bold"), align="left", style="dim")
        if event["type"] == "clause":
            linked = [m for m in event["mentions"] if m["status"] == "linked" and not _is_speaker(m)]
            marks = [(m["start"], m["end"], _number(m)) for m in linked]
            console.print(_tabulate([(event["speaker"].ljust(8), _draw(event, marks))]))
        elif event["type"] == "chains":
            console.print()
            _show_chains([(_number(chain), chain) for chain in _about_things(event["chains"])], console)


def _number(of: Fields) -> int:
    """4 for `e4`, and also for `e4.2`, whose mentions were shown as `e4` before clustering split it."""
    return int(of["entity"].removeprefix("e").partition(".")[0])


def _is_speaker(mention: Fields) -> bool:
    return mention["text"].lower() in SPEAKER_PRONOUNS


def _about_things(chains: list[Fields]) -> list[Fields]:
    """The chains worth a colour: "I" and "you" would drown out the rest."""
    return [chain for chain in chains if sum(not _is_speaker(mention) for mention in chain["mentions"]) > 1]


def _style(number: int) -> str:
    return f"bold {_COLOURS[(number - 1) % len(_COLOURS)]}"


def _draw(clause: Fields, marks: Marks) -> Text:
    text, drawn = clause["text"], Text()
    cuts = sorted({0, len(text), *(edge for start, end, _ in marks for edge in (start, end))})
    inner_first = sorted(marks, key=lambda mark: mark[1] - mark[0])
    for left, right in pairwise(cuts):
        around = [(end, number) for start, end, number in inner_first if start <= left and right <= end]
        drawn.append(printable(text[left:right]), _style(around[0][1]) if around else "")
        for place, number in enumerate(number for end, number in around if end == right):
            drawn.append("," * bool(place) + str(number).translate(_SUBSCRIPTS), _style(number))
    if clause["edits"]:
        drawn.append(f"\n→ {printable(clause['rewrite'])}", "dim")
    return drawn


def _tabulate(rows: list[tuple[str, Text]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", max_width=_SPEAKER_WIDTH, no_wrap=True)
    table.add_column(overflow="fold")
    for speaker, text in rows:
        table.add_row(Text(printable(speaker)), text)
    return table


def _show_chains(chains: Iterable[tuple[int, Fields]], console: Console) -> None:
    for number, chain in chains:
        counts = Counter(printable(mention["text"]) for mention in chain["mentions"])
        said = ", ".join(text if count == 1 else f"{text} ×{count}" for text, count in counts.items())
        console.print(Text.assemble((f"{number:>3} {printable(chain['label'])}", _style(number)), (f"  {said}", "dim")))
    console.print()
