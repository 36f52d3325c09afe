"""The page: one HTML file with its style and scripts inside. Data follows it in a report, and is fetched when live."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

_STYLES = ("theme.css", "layout.css", "transcript.css")
_SCRIPTS = ("dom.js", "sources.js", "transcript.js", "callout.js", "panels.js", "main.js")


def build_page(*, live: bool) -> str:
    """The page, with its body left open. Its policy lets nothing run or load but what is built in here."""
    style, script = _read(*_STYLES), _read(*_SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        f"base-uri 'none'; form-action 'none'; connect-src '{'self' if live else 'none'}'"
    )
    return Template(_read("page.html")).substitute(
        policy=policy, style=style, script=script, mode="live" if live else "report"
    )


def embed(element_id: str, value: object) -> str:
    """A value as an inert element on one line: JSON, deflated so that a large report opens quickly, in base64."""
    data = b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode())).decode()
    return f'<script type="text/plain" id="{element_id}">{data}</script>\n'


def _read(*names: str) -> str:
    return "\n".join((files(__name__) / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
