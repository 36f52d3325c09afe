"""The scorers by name. Each entry loads its part of a model, and returns a maker of one scorer for each dialog."""

from collections.abc import Callable

from stream_coref.core.linking import Scorer
from stream_coref.models.bundle import Bundle
from stream_coref.models.neural import load_neural

SCORERS: dict[str, Callable[[Bundle], Callable[[], Scorer]]] = {"neural": load_neural}
