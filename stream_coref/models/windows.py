"""Cuts a clause into pieces for the encoder. Most clauses fit one window."""

from typing import NamedTuple

from tokenizers import Tokenizer

WINDOW_PIECES = 64


class Window(NamedTuple):
    pieces: list[int]  # after the opening piece; a closing one would only cost time
    # One item for each word:
    first_pieces: list[int]
    last_pieces: list[int]
    spans: list[tuple[int, int]]  # in the clause's text


class Splitter:
    def __init__(self, tokenizer: Tokenizer, first_piece: int) -> None:
        self._tokenizer = tokenizer
        self._first_piece = first_piece

    def split(self, text: str) -> list[Window]:
        """The windows of `text`, cut at a sentence's end where there is one. A blank text has none."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        pieces, offsets, owners = encoding.ids, encoding.offsets, encoding.word_ids
        firsts = [i for i, owner in enumerate(owners) if i == 0 or owner != owners[i - 1]]
        words = [
            (first, last - 1, start, end)
            for first, last in zip(firsts, [*firsts[1:], len(pieces)], strict=False)
            if text[(start := offsets[first][0]) : (end := offsets[last - 1][1])].strip()
        ]
        windows = []
        begin = 0
        while begin < len(words):
            stop = _find_cut(text, words, begin)
            chosen = words[begin:stop]
            shift = chosen[0][0] - 1
            windows.append(
                Window(
                    [self._first_piece, *pieces[chosen[0][0] : chosen[-1][1] + 1]],
                    [word[0] - shift for word in chosen],
                    [word[1] - shift for word in chosen],
                    [word[2:] for word in chosen],
                )
            )
            begin = stop
        return windows


def _find_cut(text: str, words: list[tuple[int, int, int, int]], begin: int) -> int:
    limit = words[begin][0] + WINDOW_PIECES - 1
    if words[-1][1] < limit:
        return len(words)
    stop = max(begin + 1, next(i for i in range(begin, len(words)) if words[i][1] >= limit))
    cuts = range(stop, (begin + stop) // 2, -1)
    for marks in (".?!", ",;:"):
        for cut in cuts:
            _, _, start, end = words[cut - 1]
            if text[start] in marks and text[end : end + 1].isspace():
                return cut
    return stop
