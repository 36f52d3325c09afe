"""Retakes docs/page.png: `python -m tests.analytics.screenshot`. It looks best with the font Inter installed."""

import tempfile
from itertools import chain
from pathlib import Path

import stream_coref
from stream_coref.analytics.report import write_report
from tests.analytics.browser import launch_chromium
from tests.analytics.samples import resolve_all
from tests.support import ROOT


def main():
    with tempfile.TemporaryDirectory() as folder, launch_chromium() as browser:
        report = Path(folder, "report.html")
        with report.open("w") as file:
            write_report(chain(*resolve_all(stream_coref.load())), file)
        page = browser.new_page(viewport={"width": 1280, "height": 740}, device_scale_factor=1.4)
        page.goto(report.as_uri())
        page.locator("#clause-5 .speaker").click()
        page.locator("#clause-5 .mention").nth(1).hover()
        page.screenshot(path=ROOT / "docs" / "page.png")


if __name__ == "__main__":
    main()
