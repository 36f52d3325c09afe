"""How long a report takes to write, and to open in Chromium."""

import argparse
import statistics
import tempfile
from pathlib import Path

import stream_coref
from benchmarks.measuring import clock, print_table
from stream_coref.analytics.report import write_report
from tests.analytics.browser import launch_chromium
from tests.analytics.samples import many_calls

# Resolves to the page's age in milliseconds, once the call is in it and a frame has been painted.
SHOWN = """(title) => new Promise(function check(done) {
    const shown = document.querySelector("h1").textContent === title && document.querySelector(".said");
    requestAnimationFrame(() => shown ? setTimeout(() => done(performance.now())) : check(done));
})"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--clauses", type=int, default=100, help="in each call")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    events = list(many_calls(stream_coref.load(), options.calls, options.clauses))
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        started = clock()
        with report.open("w") as file:
            write_report(events, file)
        writing = clock() - started
        megabytes = report.stat().st_size / 1e6

        openings = []
        with launch_chromium() as browser:
            browser.new_page().wait_for_timeout(3000)  # the browser's own start is not the report's
            for _ in range(options.runs):
                with browser.new_context() as context:  # nothing is cached
                    page = context.new_page()
                    page.goto(report.as_uri(), wait_until="domcontentloaded", timeout=0)
                    openings.append(page.evaluate(SHOWN, "call-0"))
                    assert page.locator("#calls li").count() == options.calls

    row = {
        "Calls": options.calls,
        "Clauses a call": options.clauses,
        "Size, MB": megabytes,
        "Written in, s": writing,
        "Opens in, median ms": round(statistics.median(openings)),
        "Opens in, slowest ms": round(max(openings)),
    }
    print_table([row])


if __name__ == "__main__":
    main()
