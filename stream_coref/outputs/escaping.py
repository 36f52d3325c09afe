"""Text that is safe to print."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape whatever would steer a terminal or turn its text around."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
