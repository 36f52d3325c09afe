"""Packs a batch's windows into rows of one length for the encoder."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from stream_coref.events import Kind
from stream_coref.models.spans import KINDS, describe_span
from stream_coref.models.windows import WINDOW_PIECES
from stream_coref.training.neural.encoder import STRETCH, Encoder
from stream_coref.training.neural.examples import Example, Passage
from stream_coref.training.neural.network import MASKED

_Layout = tuple[list[int], int]  # where each window begins, and the length of a row


class WordPlaces(NamedTuple):
    """Where the words lie among the encoded pieces. Each is [windows, words], padded to the longest window."""

    firsts: Tensor
    lasts: Tensor
    real: Tensor

    def mask_runs(self) -> Tensor:
        """Which of the reader's scores, [windows, kinds, first word, last word], are those of a run of words."""
        return self.real[:, None, None, :].expand(-1, len(KINDS), self.real.shape[1], -1).triu()


def encode(encoder: Encoder, examples: Sequence[Example]) -> tuple[Tensor, Tensor, list[int]]:
    """All pieces in context and out of it, and where each window's begin.

    A window sees only itself or, under an encoder with context, the part of its dialog that shares its row.
    """
    windows = [(n, p.window.pieces) for n, e in enumerate(examples, 1) for line in e.lines for p in line.passages]
    offsets, length = (_lay_in_order if encoder.in_context else _lay_tightly)([len(own) for _, own in windows])
    rows = max(offsets) // length + 1
    pieces, positions, owners = np.zeros((3, rows * length), np.int64)
    for number, ((example, own), offset) in enumerate(zip(windows, offsets, strict=True), 1):
        place = slice(offset, offset + len(own))
        owner, first = (example, offset % length) if encoder.in_context else (number, 0)
        pieces[place], positions[place], owners[place] = own, first + np.arange(len(own)), owner
    by_row = torch.from_numpy(owners).view(-1, 1, 1, length)
    mask = MASKED * (by_row != by_row.transpose(2, 3))
    states, static = encoder(torch.from_numpy(pieces).view(rows, -1), torch.from_numpy(positions).view(rows, -1), mask)
    return states.flatten(0, 1), static.flatten(0, 1), offsets


def place_words(passages: Sequence[Passage], offsets: Sequence[int]) -> WordPlaces:
    counts = [len(passage.window.spans) for passage in passages]
    places = np.zeros((2, len(passages), max(counts)), np.int64)
    for row, (passage, offset) in enumerate(zip(passages, offsets, strict=True)):
        places[:, row, : counts[row]] = np.add([passage.window.first_pieces, passage.window.last_pieces], offset)
    firsts, lasts = torch.from_numpy(places)
    return WordPlaces(firsts, lasts, torch.arange(max(counts)) < torch.tensor(counts)[:, None])


def stack_spans(spans: Iterable[tuple[int, int, Kind]]) -> Tensor:
    """Runs of pieces, of which there may be none, as the describer takes them."""
    return torch.tensor([describe_span(*span) for span in spans], dtype=torch.long).view(-1, 5)


def _lay_tightly(sizes: Sequence[int]) -> _Layout:
    """The largest first, each in the first row with room."""
    length = max(WINDOW_PIECES, *sizes)
    filled: list[int] = []
    offsets = [0] * len(sizes)
    for number in sorted(range(len(sizes)), key=lambda n: -sizes[n]):
        row = next((row for row, used in enumerate(filled) if used + sizes[number] <= length), len(filled))
        if row == len(filled):
            filled.append(0)
        offsets[number] = row * length + filled[row]
        filled[row] += sizes[number]
    return offsets, length


def _lay_in_order(sizes: Sequence[int]) -> _Layout:
    """As they were said, in rows that are about equally full."""
    total = sum(sizes)
    filled = [0] * (total // STRETCH + 1)
    places = []
    for size, end in zip(sizes, accumulate(sizes), strict=True):
        row = (end - 1 - size // 2) * len(filled) // total
        places.append((row, filled[row]))
        filled[row] += size
    length = max(filled) + -max(filled) % 16  # few distinct shapes, as each one compiles its own kernels
    return [row * length + column for row, column in places], length
