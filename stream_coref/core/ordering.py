"""Puts one dialog's clauses in order and drops redeliveries. It has no clock: the caller says when to stop waiting."""

from stream_coref.events import Clause

_MOST_HELD = 1000


class ClauseQueue:
    def __init__(self) -> None:
        self._held: dict[int, Clause] = {}
        self._seen: set[int | str] = set()  # seq numbers and sender's ids
        self._next_seq = 0

    @property
    def held(self) -> int:
        """How many clauses wait behind a gap in `seq`."""
        return len(self._held)

    def has_seen(self, clause: Clause) -> bool:
        return clause.seq in self._seen or clause.id in self._seen

    def note(self, clause: Clause) -> None:
        """Count `clause` as delivered."""
        self._seen.update(key for key in (clause.seq, clause.id) if key is not None)
        if clause.seq is not None:
            self._next_seq = max(self._next_seq, clause.seq + 1)

    def offer(self, clause: Clause) -> list[Clause]:
        """Return the clauses that are now due. One that comes after its gap was given up is due at once."""
        if self.has_seen(clause):
            return []
        if clause.seq is not None and clause.seq > self._next_seq:
            self._held.setdefault(clause.seq, clause)
            return self.flush() if len(self._held) > _MOST_HELD else []
        self.note(clause)
        due = [clause]
        while self._next_seq in self._held:
            due += self._release(self._next_seq)
        return due

    def flush(self) -> list[Clause]:
        """Give up on every gap, and return the clauses that were held."""
        return [clause for seq in sorted(self._held) for clause in self._release(seq)]

    def _release(self, seq: int) -> list[Clause]:
        clause = self._held.pop(seq)
        repeated = self.has_seen(clause)
        self.note(clause)
        return [] if repeated else [clause]
