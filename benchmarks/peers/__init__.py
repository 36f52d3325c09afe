"""The contenders of `benchmarks.compare`. Each imports its own libraries, so that it pays for no other's memory."""

from collections.abc import Sequence
from typing import NamedTuple

Span = tuple[int, int, int]  # clause, start, end


class Trial(NamedTuple):
    """One contender's pass over some dialogs, with loading and warming up left out."""

    clauses: int
    seconds: float
    peak_memory: int
    latencies: Sequence[float] = ()  # of each clause, where clauses are answered one by one
    chains: Sequence[list[list[Span]]] = ()  # of each dialog, from a batch resolver

    @property
    def rate(self) -> float:
        return self.clauses / self.seconds


class UnavailableError(Exception):
    """A peer cannot be had on this machine. The others still run."""
