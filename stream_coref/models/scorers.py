"""The scorers by name. Each entry loads its part of a model, and returns a maker of one scorer for each dialog."""

from collections.abc import Callable

from stream_coref.core.linking import Scorer
from stream_coref.errors import ModelError
from stream_coref.models.bundle import Bundle
from stream_coref.models.neural import load_neural


def _load_logistic(bundle: Bundle) -> Callable[[], Scorer]:
    from stream_coref.models.logistic import scorer  # so that the default scorer starts without rapidfuzz

    _check_fitted(bundle, scorer.FILE)
    return scorer.load_logistic(bundle)


def _load_tree(bundle: Bundle) -> Callable[[], Scorer]:
    from stream_coref.models.tree import scorer

    _check_fitted(bundle, scorer.FILE)
    return scorer.load_tree(bundle)


def _check_fitted(bundle: Bundle, name: str) -> None:
    if not (bundle.folder / name).exists():
        raise ModelError(f"{bundle.folder / name} is missing; `stream-coref fit` adds this scorer to a model")


SCORERS: dict[str, Callable[[Bundle], Callable[[], Scorer]]] = {
    "neural": load_neural,
    "logistic": _load_logistic,
    "tree": _load_tree,
}
