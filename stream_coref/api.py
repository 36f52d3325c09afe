"""The library: `load` a resolver, `open` a dialog, `add` its clauses and `close` it."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from stream_coref import wire
from stream_coref.core.aliases import Aliases
from stream_coref.core.attention import ATTENTIONS
from stream_coref.core.clustering import CLUSTERINGS
from stream_coref.core.engine import Engine, Options
from stream_coref.core.ordering import ClauseQueue
from stream_coref.errors import InputError
from stream_coref.events import Chains, Clause, End, Input, Output, ResolvedClause
from stream_coref.models.analyser import ClauseReader, DialogAnalyser
from stream_coref.models.bundle import SHIPPED, Bundle
from stream_coref.models.scorers import SCORERS


def load(
    model: str | PathLike[str] | None = None,
    *,
    scorer: str = "neural",
    attention: str = "combined",
    clustering: str = "components",
    aliases: Mapping[str, Iterable[str]] | None = None,
) -> "Resolver":
    """Load the shipped model, or the one in the folder `model`. `aliases` maps a name to its variants."""
    _check_choice("scorer", scorer, SCORERS)
    _check_choice("attention", attention, ATTENTIONS)
    _check_choice("clustering", clustering, CLUSTERINGS)
    bundle = Bundle(SHIPPED if model is None else Path(model))
    options = Options(
        attention=attention,
        clustering=clustering,
        rewrite_threshold=bundle.manifest.rewrite_threshold,
        aliases=Aliases(aliases or {}),
    )
    return Resolver(bundle, scorer, options)


def _check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"unknown {option} {value!r}; choose from {', '.join(choices)}")


class Resolver:
    """A loaded model. Any number of dialogs, on any threads, can share it."""

    def __init__(self, bundle: Bundle, scorer: str, options: Options) -> None:
        self.bundle = bundle
        self.options = options
        self.reader = ClauseReader(bundle)
        self._new_scorer = SCORERS[scorer](bundle)

    def open(self, dialog_id: str) -> "Dialog":
        """Begin a dialog."""
        return Dialog(self.new_engine(End.checked({"dialog_id": dialog_id}).dialog_id))

    def restore(self, snapshot: bytes) -> "Dialog":
        """Go on with a dialog from its `snapshot()`, which may come from another model."""
        dialog_id, records = wire.decode_snapshot(snapshot)
        engine = self.new_engine(dialog_id)
        for record in records:
            engine.replay(record)
        return Dialog(engine)

    def stream(self) -> "Stream":
        """Begin a stream of input events from any number of dialogs."""
        return Stream(self)

    def new_engine(self, dialog_id: str) -> Engine:
        return Engine(dialog_id, DialogAnalyser(self.reader), self._new_scorer(), self.options)


class Dialog:
    """One call. Use it from one thread at a time."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._chains: Chains | None = None

    @property
    def id(self) -> str:
        return self._engine.dialog_id

    def add(self, speaker: str, text: str, **optional: Any) -> ResolvedClause:
        """Resolve the next clause. `optional` takes the other fields of a clause event, such as `mentions`.

        Clauses are taken as they come; `Resolver.stream` also orders them and drops redeliveries.
        """
        try:
            if self._chains is not None:
                raise InputError("the dialog is closed; open a new one")
            if unknown := optional.keys() - Clause.model_fields.keys():
                raise InputError(f"unknown field {min(unknown)!r}")
            clause = Clause.checked({**optional, "dialog_id": self.id, "speaker": speaker, "text": text})
            return self._engine.add(clause)
        except InputError as error:
            raise InputError(f"dialog {self.id}, clause {len(self._engine.records)}: {error}") from None

    def close(self) -> Chains:
        """End the dialog and return its chains."""
        if self._chains is None:
            self._chains = self._engine.close("end")
        return self._chains

    def snapshot(self) -> bytes:
        """The dialog's whole state, for `Resolver.restore`. It holds the transcript."""
        return wire.encode_snapshot(self.id, self._engine.records)


class Stream:
    """Resolves interleaved dialogs, putting each one's clauses in `seq` order and dropping redeliveries."""

    _REMEMBERED = 1000  # ended dialogs, so that their redeliveries are still known

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._open: dict[str, tuple[Engine, ClauseQueue]] = {}
        self._ended: dict[str, ClauseQueue] = {}

    def feed(self, event: Input) -> list[Output]:
        """Take one input event, and return the events that it brings about."""
        dialog_id = event.dialog_id
        if isinstance(event, End):
            return self._close(dialog_id, "end") if dialog_id in self._open else []
        if not isinstance(event, Clause):
            self._open.pop(dialog_id, None)
            self._ended.pop(dialog_id, None)
            return []
        if dialog_id in self._ended:
            if self._ended[dialog_id].has_seen(event):
                return []
            raise InputError(f"dialog {dialog_id} has ended and its chains are out; give a new call a new dialog_id")
        if dialog_id not in self._open:
            self._open[dialog_id] = self._resolver.new_engine(dialog_id), ClauseQueue()
        engine, queue = self._open[dialog_id]
        if not queue.has_seen(event):
            engine.check_room(queue.held)
        return [output for clause in queue.offer(event) for output in engine.add(clause).events]

    def finish(self) -> list[Output]:
        """End every dialog that is still open."""
        return [output for dialog_id in list(self._open) for output in self._close(dialog_id, "end_of_input")]

    def _close(self, dialog_id: str, reason: str) -> list[Output]:
        engine, queue = self._open.pop(dialog_id)
        self._ended[dialog_id] = queue
        if len(self._ended) > self._REMEMBERED:
            del self._ended[next(iter(self._ended))]
        return [*(output for clause in queue.flush() for output in engine.add(clause).events), engine.close(reason)]
