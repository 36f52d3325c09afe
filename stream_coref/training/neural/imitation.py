"""Teaches a pruned encoder to read as the original did."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from stream_coref.models.spans import KINDS, THRESHOLDS
from stream_coref.training.neural.encoder import Encoder
from stream_coref.training.neural.examples import Example
from stream_coref.training.neural.network import Network
from stream_coref.training.neural.packing import WordPlaces, encode, place_words, stack_spans


def imitate(network: Network, original: Encoder, examples: Sequence[Example]) -> dict[str, Tensor]:
    """How far all that the network reads off its encoder's states is from what it reads off the original's."""
    states, _, offsets = encode(network.encoder, examples)
    words = place_words([p for example in examples for line in example.lines for p in line.passages], offsets)
    with torch.no_grad():
        wanted, static, _ = encode(original, examples)
        wanted_scores = network.reader.score_words(wanted, words.firsts, words.lasts)
        lexical, spans = network.reader.lexical(static), _find_spans(wanted_scores, words)
    asked = words.mask_runs()
    scores = network.reader.score_words(states, words.firsts, words.lasts)
    vectors = [network.describer(own, lexical, spans)[0] for own in (states, wanted)]
    pieces = torch.cat([torch.tensor(offsets), words.firsts[words.real]])
    return {
        "states": _distance(states[pieces], wanted[pieces]),
        "spans": 2 * _divergence(scores[asked], wanted_scores[asked]),
        "vectors": 3 * _distance(*vectors),
    }


def _find_spans(scores: Tensor, words: WordPlaces) -> Tensor:
    """Every run of words that could become a markable."""
    likely = (scores > torch.from_numpy(THRESHOLDS)) & words.real[:, None, None, :]
    window, kind, first, last = likely.nonzero(as_tuple=True)
    spans = torch.stack([words.firsts[window, first], words.lasts[window, last], kind], 1).tolist()
    return stack_spans((a, b, KINDS[kind]) for a, b, kind in spans)


def _distance(values: Tensor, wanted: Tensor) -> Tensor:
    return (values - wanted).float().square().mean(1).sum()


def _divergence(logits: Tensor, wanted: Tensor) -> Tensor:
    """Kullback-Leibler, summed over yes-or-no questions."""
    chances = wanted.sigmoid()
    return (functional.softplus(logits) - functional.softplus(wanted) - chances * (logits - wanted)).sum()
