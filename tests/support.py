"""Helpers that the tests share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"  # third-party corpora and samples, which a checkout may lack

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the third-party data in ../shared is not here")


def require(present, what):
    """Skip for want of a server or a tool, but never in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"NOT TESTED: {what} is not installed")


def play(dialog, *lines):
    """Add lines such as "agent: Hello" to a dialog, and return what each gave."""
    return [dialog.add(speaker, text.strip()) for speaker, text in (line.split(":", 1) for line in lines)]
