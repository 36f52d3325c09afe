"""CSV, text and alias files as people save them."""

import re
import textwrap

import pytest

from stream_coref.errors import InputError
from stream_coref.formats.aliases import read_aliases
from stream_coref.formats.mapping import FieldMapping
from stream_coref.formats.times import parse_time
from tests.formats.samples import CALL, CSV, TEXT, TEXTS, TURNS, read

HEADER, *ROWS = CSV.splitlines(keepends=True)


def separated(mark):
    return "".join(line.replace(",", mark, 4) for line in (HEADER, *ROWS))


def each_turn(template):
    return "".join(template.format(role=role.title(), text=text, s=start // 1000) for role, start, _, text in TURNS)


CSVS = {
    "semicolons": "sep=;\n" + separated(";"),
    "tabs": separated("\t"),
    "pipes": separated("|"),
    "spaces after commas": separated(", "),
    "a title": "Calls of May: all queues,,,,\n\n" + CSV,
    "header case": CSV.replace(HEADER, "Call ID,Start (ms),END_MS,Speaker,Text\n"),
    "other names": CSV.replace(HEADER, "ConversationId,BeginOffsetMillis,EndOffsetMillis,ParticipantRole,Content\n"),
    "a bare id": CSV.replace("call_id", "id"),
    "blank rows": CSV.replace("\n", "\n,,,,\n\n"),
    "empty columns": CSV.replace("\n", ",,\n"),
    "wrapped cells": CSV.replace("arrived? ", "arrived?\n"),
    "shuffled rows": HEADER + "".join(reversed(ROWS)),
    "two exports joined": CSV + "\ufeff" + CSV,
    "role case": CSV.replace("agent", "AGENT ", 1),
    "seconds": "call;start;end;speaker;text\n"
    + "".join(f"{CALL};{s // 1000},{s % 1000};0:{e / 1000};{role};{text}\n" for role, s, e, text in TURNS),
    "old Macs": CSV.replace("\n", "\r"),
}

TEXT_FILES = {
    "a title": "Call transcript\nDate: 2026-05-01\nCall ID: 7\n=====\n\n" + TEXT,
    "blank lines": TEXT.replace("\n", "\n\n"),
    "bracketed times": each_turn("[00:00:{s:02}] {role}: {text}\n"),
    "bare times": each_turn("0:{s:02} - {role}: {text}\n"),
    "dates": each_turn("5/1/2026 9:00:{s:02} AM {role}: {text}\n"),
    "times after the speaker": each_turn("{role} (00:{s:02}): {text}\n"),
    "times on their own line": each_turn("00:{s:02}\n{role}: {text}\n"),
    "text below the speaker": each_turn("{role}:\n{text}\n\n"),
    "Markdown": each_turn("- **{role}:** {text}\n"),
    "no space": each_turn("{role}:{text}\n"),
    "upper case": TEXT.replace("Agent", "AGENT", 1),
    **{
        f"wrapped at {width}": "".join(textwrap.fill(line, width) + "\n" for line in TEXT.splitlines())
        for width in range(10, 50, 3)
    },
}


@pytest.mark.parametrize("name", CSVS)
def test_csv_gives_the_clean_result(tmp_path, name):
    assert read(tmp_path, CSVS[name]) == read(tmp_path, CSV)


@pytest.mark.parametrize("name", TEXT_FILES)
def test_text_gives_the_clean_result(tmp_path, name):
    clauses, faults = read(tmp_path, TEXT_FILES[name])
    assert [(clause.speaker, clause.text) for clause in clauses] == [(turn[0], turn[3]) for turn in TURNS]
    assert not any(fault.is_error for fault in faults)


@pytest.mark.parametrize("rest", ["the trouble is: it leaks.", "Note: it leaks.", "Ikea: it leaks.", "http://a.b/c"])
def test_a_colon_in_a_wrapped_line_starts_no_turn(tmp_path, rest):
    clauses, _ = read(tmp_path, f"{TEXT}Customer: About that, and\n{rest}\nAgent: Sorry.\n")
    assert [clause.text for clause in clauses[4:]] == [f"About that, and {rest}", "Sorry."]


def test_a_doubtful_speaker_is_pointed_out(tmp_path):
    clauses, [notice] = read(tmp_path, TEXT + "Imre: Hello.\n")
    assert clauses[-1].speaker == "Imre"
    assert notice.place.endswith("line 5") and "indent" in notice.message


def test_interleaved_calls_are_sorted_out(tmp_path):
    clauses, _ = read(tmp_path, HEADER + "".join(row + row.replace(CALL, "other") for row in ROWS))
    assert [(c.dialog_id, c.text) for c in clauses] == [(call, text) for call in (CALL, "other") for text in TEXTS]


def test_equal_answers_without_exact_times_are_both_kept(tmp_path):
    assert len(read(tmp_path, "time,speaker,text\n" + "10:00,customer,Yes.\n" * 2)[0]) == 2


def test_row_numbers_order_only_a_call_without_times(tmp_path):
    timed = "turn,start,speaker,text\n1,4,agent,One\n2,?,customer,Two\n3,9,agent,Three\n"
    untimed = "turn,start,speaker,text\n3,,agent,Three\n1,,agent,One\n2,,customer,Two\n"
    assert [clause.text for clause in read(tmp_path, timed, untimed)[0]] == ["One", "Two", "Three"] * 2


def test_a_repeated_segment_id_is_not_taken_for_the_calls(tmp_path):
    rows = "segment id,is partial,speaker,text\ns1,true,agent,Hel\ns1,false,agent,Hello\ns2,false,customer,Hi\n"
    first, second = read(tmp_path, rows)[0]
    assert (first.id, second.id, first.dialog_id) == ("s1", "s2", second.dialog_id)


def test_a_call_may_run_past_midnight(tmp_path):
    clauses, _ = read(tmp_path, "time,speaker,text\n23:59:58,agent,Hello.\n00:00:03,customer,Hi.\n")
    assert [clause.text for clause in clauses] == ["Hello.", "Hi."]


def test_speech_is_not_taken_for_a_header(tmp_path):
    assert len(read(tmp_path, TEXT + "Agent: Leave your number, name, message.\n")[0]) == 5


def test_other_columns_can_be_mapped(tmp_path):
    mapping = FieldMapping.parse(["dialog_id=Anruf", "speaker=Wer", "text=Was gesagt"], [])
    renamed = CSV.replace(HEADER, "Anruf,start_ms,end_ms,Wer,Was gesagt\n")
    assert read(tmp_path, renamed, mapping=mapping) == read(tmp_path, CSV)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"{CALL},1,2,agent,Hello, secret\n", "put quotes around"),
        (f'{CALL},1,2,agent,"A" secret\n', "quotation mark"),
        (f"{CALL},1,2,,secret\n", "speaker is empty"),
        (",1,2,agent,secret\n", "dialog_id is empty"),
        ("secret\n", "the header has 5"),
        (f"{CALL},1,2,agent,{'secret ' * 3000}\n", "at most 20000"),
    ],
    ids=range(6),
)
def test_a_bad_row_is_named_and_costs_only_itself(tmp_path, row, cause):
    clauses, [fault] = read(tmp_path, HEADER + row + "".join(ROWS))
    assert [clause.text for clause in clauses] == TEXTS
    assert fault.place.endswith("line 2") and cause in fault.message and "secret" not in fault.message


def test_a_quote_that_is_never_closed_spares_the_rows_below(tmp_path):
    clauses, [fault] = read(tmp_path, 'speaker,text\nagent,"Hello\ncustomer,Hi\nagent,Bye\n')
    assert [clause.text for clause in clauses] == ["Hi", "Bye"]
    assert fault.place.endswith("line 2")


def test_ambiguous_times_are_left_out_and_pointed_out(tmp_path):
    clauses, [notice] = read(tmp_path, re.sub(r"^(c-41),(\d)(\d{3}),", r"\1,\2.\3,", CSV, flags=re.MULTILINE))
    assert [(clause.text, clause.start_ms) for clause in clauses] == [(text, None) for text in TEXTS]
    assert "thousands" in notice.message


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_and_can_be_given(tmp_path, encoding):
    content = CSV.replace("lamp", "café").encode(encoding)
    assert "--encoding" in read(tmp_path, content)[1][0].message
    assert "café" in read(tmp_path, content, encoding=encoding)[0][0].text


@pytest.mark.parametrize(
    ("text", "ms"),
    [
        ("4,9", 4900),
        ("1:02", 62_000),
        ("-0:0:1.5", -1500),
        ("1:00 pm", 46_800_000),
        ("1970-01-01 01:00:01+01:00", 1000),
    ],
)
def test_times(text, ms):
    assert parse_time(text) == ms


def test_alias_files(tmp_path):
    path = tmp_path / "aliases.csv"
    path.write_text('\ufeffName;Variant\r\n# routers\r\nHub 3; the hub;"hub, third"\r\n;;\r\nHub 3;H3\r\n', "utf-8")
    assert read_aliases(path) == {"Hub 3": ["the hub", "hub, third", "H3"]}
    path.write_text('{"Hub 3": ["the hub", "H3"]}')
    with pytest.raises(InputError, match="an alias file is CSV"):
        read_aliases(path)
