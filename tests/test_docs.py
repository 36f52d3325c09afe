"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_python_examples(page):
    assert blocks(page, "python")
    for example in blocks(page, "python"):
        exec(example, {})


def test_the_readme_shows_real_output():
    (example,) = blocks("README.md", "console")
    command, *shown = example.splitlines()
    arguments = shlex.split(command.removeprefix("$ stream-coref "))
    result = subprocess.run(
        [sys.executable, "-m", "stream_coref", *arguments], cwd=ROOT, capture_output=True, text=True
    )
    assert "\n".join(shown) in re.sub(r" +\n", "\n", result.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
