"""`stream-coref resolve`, run as a user runs it."""

import base64
import csv
import io
import json
import os
import pty
import re
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet
import pytest

from stream_coref import wire
from stream_coref.batch import count_workers
from tests.formats.samples import CALL, DOCUMENTS, LIVE, SAMPLES, TEXTS, TURNS, lines

COMMAND = [sys.executable, "-m", "stream_coref", "resolve"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def run(*arguments, given=""):
    return subprocess.run([*COMMAND, *arguments], input=given.encode(), capture_output=True, timeout=300)


def events_of(done, kind=None):
    return [event for event in map(json.loads, done.stdout.splitlines()) if kind in (None, event["type"])]


def clause(text, speaker="customer", dialog_id="d"):
    return {"dialog_id": dialog_id, "speaker": speaker, "text": text}


def on_a_terminal(*arguments, streams=("stdout",)):
    ours, theirs = pty.openpty()
    files = {"stdout": subprocess.DEVNULL} | dict.fromkeys(streams, theirs)
    environment = {"TERM": "xterm", "COLUMNS": "100", "PYTHONUTF8": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    shown = b""
    with subprocess.Popen([*COMMAND, *arguments], env=environment, **files):
        os.close(theirs)
        with suppress(OSError):  # Linux's way to end a terminal's output
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


@pytest.fixture
def save(tmp_path):
    def save(content, name="call"):
        (tmp_path / name).write_text(content, "utf-8")
        return str(tmp_path / name)

    return save


def export(calls):
    return lines(*(clause(text, role, f"call-{n}") for role, _, _, text in TURNS for n in range(calls)))


def test_a_file_gives_the_librarys_events_when_piped(save, resolver):
    dialog = resolver.open(CALL)
    expected = [e for role, start, _, text in TURNS for e in dialog.add(role, text, start_ms=start).events]
    done = run(save(SAMPLES["events"] + lines({"type": "end", "dialog_id": CALL})))
    assert done.stdout.splitlines() == [wire.encode_event(event) for event in [*expected, dialog.close()]]
    assert (done.returncode, done.stderr) == (0, b"")


def test_standard_input_is_answered_line_by_line():
    with subprocess.Popen([*COMMAND, "-"], **PIPES) as process:
        process.stdin.write(lines(clause("Hello.")).encode())
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["text"] == "Hello."
        assert not psutil.Process(process.pid).children()
        rest, _ = process.communicate()
    assert json.loads(rest)["reason"] == "end_of_input"


def test_bad_lines_are_named_and_the_rest_is_kept():
    bad = '{"text": "secret\n' + lines({"dialog_id": "d", "text": "secret"}, clause("secret \ud800"))
    late = lines({"type": "end", "dialog_id": "d"}, clause("secret"))
    done = run("-", given=lines(clause("")) + bad + lines(clause("A lamp 💡.")) + late)
    assert [event["text"] for event in events_of(done, "clause")] == ["", "A lamp 💡."]
    assert re.findall(rb"stdin, line (\d)", done.stderr) == [b"2", b"3", b"4", b"7"]
    assert done.returncode == 1 and b"secret" not in done.stderr


def test_last_words_after_a_vendors_end_are_kept_on_standard_input():
    done = run("-", given=LIVE["lca_flat"])
    assert sorted(event["text"] for event in events_of(done, "clause")) == sorted(TEXTS)
    assert events_of(done)[-1]["reason"] == "end" and done.returncode == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "nowhere"], b"is missing"),
        (["--attention", "none"], b"choose from"),
        (["--encoding", "runes"], b"unknown encoding"),
        (["--aliases", "nowhere"], b"No such file"),
    ],
)
def test_a_bad_option_is_refused_before_any_output(options, cause):
    done = run("-", "--output", "csv", *options)
    assert (done.returncode, done.stdout) == (1, b"")
    assert cause in done.stderr and b"Traceback" not in done.stderr


@pytest.mark.parametrize("output", ["jsonl", "parquet"])
def test_a_closed_pipe_is_quiet(save, output):
    with subprocess.Popen([*COMMAND, save(export(3)), "--output", output], **PIPES) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_terminal_gets_colour_and_no_control_characters_of_the_transcript(save):
    said = [
        clause("I ordered a lamp."),
        clause("Has it arrived?", "agent"),
        clause("\x1b]0;x\x07[red]", "\x1b[2J", "\x9b"),
    ]
    shown = on_a_terminal(save(lines(*said)))
    assert re.search(r"\x1b\[[\d;]+ma lamp", shown) and "₁" in shown
    assert r"\x1b]0;x\x07[red]" in re.sub(r"\x1b\[[\d;]*m", "", shown)
    assert not re.search(r"\x1b\]|\x1b\[2J|\x07|\x9b", shown)


@pytest.mark.parametrize("streams", [("stderr",), ("stdout", "stderr")])
def test_a_long_input_gets_a_progress_bar(save, streams):
    assert "Resolving" in on_a_terminal(save(export(80)), streams=streams)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_named(save):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, save(SAMPLES["text"])], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode and b"the output is incomplete: No space" in done.stderr and b"Traceback" not in done.stderr


def test_workers_change_nothing(save):
    path = save(export(60) + lines({"type": "end", "dialog_id": "call-7"}, clause("Late.", dialog_id="call-7")))
    alone, together = run(path, "--jobs", "1"), run(path, "--jobs", "2")
    assert len(events_of(alone, "chains")) == 60 and b"line 242" in alone.stderr
    assert (together.stdout, together.stderr, together.returncode) == (alone.stdout, alone.stderr, 1)


def test_workers_end_with_a_killed_parent(save):
    with subprocess.Popen([*COMMAND, save(export(200)), "--jobs", "2"], **PIPES) as process:
        process.stdout.readline()
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate(timeout=120)  # the pipes close only when every worker has gone
    assert len(workers) >= 2


def test_only_long_inputs_get_workers(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert [count_workers(*size) for size in [(500, 50), (20_000, 1), (400_000, 10_000)]] == [1, 1, 8]


def test_aliases_name_and_join_mentions(save):
    said = [("I have the hub.", 7, 14), ("Restart the H3.", 8, 14)]
    call = lines(*(clause(text) | {"mentions": [{"start": start, "end": end}]} for text, start, end in said))
    [ending] = events_of(run("-", "--aliases", save("Hub 3,hub,H3\n"), given=call), "chains")
    assert [(chain["label"], len(chain["mentions"])) for chain in ending["chains"]] == [("Hub 3", 2)]


def test_csv_and_parquet_hold_the_same_rows_and_formulas_stay_text(save):
    formula = '=SUM(A1,"<b>")'
    said = [clause("I ordered a lamp."), clause("Has it arrived?", "agent")]
    path = save(lines(*said, clause(formula, "@x") | {"mentions": [{"start": 0, "end": 4}]}))
    rows = list(csv.DictReader(io.StringIO(run(path, "--output", "csv").stdout.decode())))
    table = pyarrow.parquet.read_table(io.BytesIO(run(path, "--output", "parquet").stdout)).to_pylist()
    assert [{k: v.removeprefix("'") for k, v in row.items()} for row in rows] == [
        {k: "" if v is None else str(v) for k, v in row.items()} for row in table
    ]
    [pronoun] = [row for row in table if row["text"] == "it"]
    assert (pronoun["label"], pronoun["antecedent_clause"], pronoun["antecedent_text"]) == ("a lamp", 0, "a lamp")
    assert (rows[-1]["speaker"], rows[-1]["clause_text"], table[-1]["clause_text"]) == ("'@x", f"'{formula}", formula)


def test_vcon_keeps_the_original_and_can_be_read_again(save):
    done = run(save(SAMPLES["vcon"], "a"), save(SAMPLES["text"], "b"), "--output", "vcon")
    amended, built = map(json.loads, done.stdout.splitlines())
    [analysis] = amended.pop("analysis")
    assert amended == DOCUMENTS["vcon"]
    assert any("lamp" in chain["label"] for chain in analysis["body"]["chains"])
    again = json.loads(run(save(json.dumps(built)), "--output", "vcon").stdout)
    assert [dialog["body"] for dialog in again["dialog"]] == TEXTS
    assert [analysis["body"]["chains"] for analysis in again["analysis"]] == [built["analysis"][0]["body"]["chains"]]


def unpack_report(page):
    """The calls in a report, which holds them compressed."""
    packed = re.findall(rb'id="(?:call-\d+|summaries)">([^<]+)<', page)
    return " ".join(zlib.decompress(base64.b64decode(block)).decode() for block in packed)


def test_html_holds_the_call(save):
    done = run(save(SAMPLES["csv"]), "--output", "html")
    assert done.returncode == 0 and done.stdout.lower().startswith(b"<!doctype html")
    assert "a tall one" in unpack_report(done.stdout)


def test_html_leaves_out_an_erased_call(save):
    said = [clause("A lamp.", dialog_id="kept"), clause("A secret."), {"type": "erase", "dialog_id": "d"}]
    report = unpack_report(run(save(lines(*said)), "--output", "html").stdout)
    assert "A lamp." in report and "secret" not in report


@pytest.mark.parametrize("output", ["jsonl", "csv", "parquet", "vcon", "html"])
def test_offsets_only_holds_no_words_and_no_names(save, output):
    done = run(save(SAMPLES["vcon"]), "--offsets-only", "--output", output)
    if output == "parquet":
        written = str(pyarrow.parquet.read_table(io.BytesIO(done.stdout)).to_pylist())
    else:
        written = unpack_report(done.stdout) if output == "html" else done.stdout.decode()
    assert done.returncode == 0 and CALL in written
    assert not re.search(r"\b(lamp|Monday|Imre|15550100)\b", written)
