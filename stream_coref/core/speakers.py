"""Who is talking to whom."""

import re
from collections.abc import Iterable
from functools import lru_cache

_SIDES = {
    "agent": re.compile(r"agent|operator|supervisor|advis[eo]r|representative", re.IGNORECASE),
    "customer": re.compile(r"customer(?!.?(service|care|support))|caller|client", re.IGNORECASE),
}


@lru_cache(maxsize=1024)
def side_of(speaker: str) -> str | None:
    """ "agent" or "customer", where the speaker's name tells."""
    return next((side for side, pattern in _SIDES.items() if pattern.search(speaker)), None)


def find_addressee(speaker: str, latest_first: Iterable[str]) -> str | None:
    """Who spoke last, passing over colleagues: after a transfer, the new agent addresses the customer."""
    side = side_of(speaker)
    colleague = None
    for other in latest_first:
        if other != speaker:
            if side is None or side_of(other) != side:
                return other
            colleague = colleague or other
    return colleague
