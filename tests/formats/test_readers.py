"""Every reader passes the same checks."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_coref.events import Clause
from stream_coref.formats.files import read_events, read_files
from stream_coref.formats.mapping import FieldMapping
from tests.formats.samples import CALL, DOCUMENTS, LIVE, SAMPLES, TEXTS, TURNS, assemblyai, deepgram, lines, read
from tests.support import SHARED, needs_shared

VENDOR_SAMPLES = [p for p in sorted(SHARED.glob("formats/*")) if p.name not in ("README.md", "call.expected.json")]


def turn_taking(speakers):
    return [speakers.index(speaker) for speaker in speakers]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_gives_the_same_call(tmp_path, name):
    clauses, faults = read(tmp_path, SAMPLES[name])
    assert not faults
    assert [clause.text for clause in clauses] == TEXTS
    assert turn_taking([clause.speaker for clause in clauses]) == [0, 1, 0, 1]
    assert len({clause.dialog_id for clause in clauses}) == 1
    assert (clauses[0].dialog_id == CALL) == (CALL in SAMPLES[name])
    if name not in ("twilio", "twilio_json", "text"):
        assert [clause.start_ms for clause in clauses] == [turn[1] for turn in TURNS]
    if '"u0"' in SAMPLES[name]:
        assert [clause.id for clause in clauses] == ["u0", "u1", "u2", "u3"]


@pytest.mark.parametrize("name", SAMPLES)
def test_windows_changes_nothing(tmp_path, name):
    assert read(tmp_path, "\ufeff\r\n" + SAMPLES[name].replace("\n", "\r\n")) == read(tmp_path, SAMPLES[name])


@pytest.mark.parametrize("name", LIVE)
def test_a_bad_line_is_named_and_costs_only_itself(tmp_path, name):
    clauses, faults = read(tmp_path, b'{"secret\n' + SAMPLES[name].encode() + b'{"text": "secret \xff"}\n[1]\n')
    assert [clause.text for clause in clauses] == TEXTS
    last = SAMPLES[name].count("\n") + 1
    assert [fault.place.split()[-1] for fault in faults] == ["1", str(last + 1), str(last + 2)]
    assert "secret" not in str(faults)


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_damage_never_crashes_or_quotes(tmp_path_factory, name, data):
    parts = re.findall(r'"[^"\n]*"|[\w.]+|.', SAMPLES[name], re.DOTALL)
    junk = ["null", "[]", "{}", "1e999", "-1", '""', '"secret"', '["secret"]', '"\\ud800"', "", "\n", '"', "true"]
    parts[data.draw(st.integers(0, len(parts) - 1))] = data.draw(st.sampled_from(junk))
    clauses, faults = read(tmp_path_factory.mktemp("damaged"), "".join(parts))
    assert clauses or faults
    assert not re.search("secret|lamp|arrived", str(faults))


def test_a_bad_utterance_spares_the_rest_of_its_document(tmp_path):
    clauses, [fault] = read(tmp_path, SAMPLES["google"].replace('"text"', '"txet"', 1))
    assert [clause.text for clause in clauses] == TEXTS[1:]
    assert fault.message == "Google Insights: entries.0: text is missing"


@pytest.mark.parametrize("content", ["Dear Sir,\nplease find attached.\n", '{"a": 1}\n', "a,b\n1,2\n", "<html>\n"])
def test_an_unknown_format_is_refused_with_the_known_ones(tmp_path, content):
    clauses, [fault] = read(tmp_path, content)
    assert not clauses
    assert all(name in fault.message for name in ("unknown", "Contact Lens", "Deepgram", "vCon", "WebVTT", "CSV"))


def test_records_may_be_listed_indented_or_run_together(tmp_path):
    records = [json.loads(line) for line in LIVE["lca_flat"].splitlines()]
    shapes = [
        json.dumps(records),
        json.dumps(records, indent=1),
        "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
        "".join(map(json.dumps, records)),
        "\n".join(json.dumps(record, indent=2) for record in records),
    ]
    assert [read(tmp_path, shape) for shape in shapes] == [read(tmp_path, LIVE["lca_flat"])] * len(shapes)


def test_files_without_a_call_id_never_merge(tmp_path):
    other = LIVE["transcribe"].replace("lamp", "sofa")
    together, _ = read(tmp_path, LIVE["transcribe"], other, other)
    assert len({clause.dialog_id for clause in together}) == 3
    assert read(tmp_path, other)[0] == together[4:8]  # so two runs do not give two calls one id either


def test_documents_without_a_call_id_in_one_file_are_separate_calls(tmp_path):
    clauses, _ = read(tmp_path, lines(DOCUMENTS["google"], DOCUMENTS["google"]))
    assert [clause.text for clause in clauses] == TEXTS * 2
    assert clauses[0].dialog_id != clauses[4].dialog_id


def test_a_live_call_goes_on_in_the_next_file(tmp_path):
    records = LIVE["contact_lens"].splitlines(keepends=True)
    assert read(tmp_path, "".join(records[:3]), "".join(records[2:])) == read(tmp_path, LIVE["contact_lens"])


@pytest.mark.parametrize("pair", [("lca_flat", "lca_nested"), ("csv", "csv"), ("vcon", "vcon")])
def test_a_second_call_with_one_id_is_kept_under_another(tmp_path, pair):
    clauses, [notice] = read(tmp_path, *(SAMPLES[name] for name in pair))
    assert [clause.dialog_id for clause in clauses] == [CALL] * 4 + [f"{CALL}#2"] * 4
    assert f"{CALL}#2" in notice.message and not notice.is_error


def test_events_that_count_from_0_again_are_a_new_call(tmp_path):
    files = (lines({"dialog_id": "1", "speaker": "a", "text": text, "seq": 0}) for text in "xy")
    assert [(c.dialog_id, c.text) for c in read(tmp_path, *files)[0]] == [("1", "x"), ("1#2", "y")]


def test_the_last_revision_of_an_utterance_wins(tmp_path):
    revision = LIVE["transcribe"].splitlines()[1].replace("tall", "small")
    clauses, _ = read(tmp_path, LIVE["transcribe"] + revision)
    assert [clause.text for clause in clauses] == ["I ordered a lamp, a small one.", *TEXTS[1:]]


def test_a_reused_id_loses_nothing(tmp_path):
    clauses, _ = read(tmp_path, re.sub(r'"u\d"', '"u"', LIVE["transcribe"]))
    assert [clause.text for clause in clauses] == TEXTS
    assert len({clause.id for clause in clauses}) == 4


def test_genesys_legs_follow_one_another(tmp_path):
    def leg(began):
        records = LIVE["genesys"].replace('"transcripts"', f'"transcriptionStartTimeMs": {began}, "transcripts"')
        return records.replace('"utteranceId": "', f'"utteranceId": "{began}')

    clauses, _ = read(tmp_path, leg(90_000) + leg(10_000))
    assert [clause.text for clause in clauses] == TEXTS * 2
    assert clauses[0].id == "10000u0"


def test_deepgram_splits_a_result_where_the_speaker_changes(tmp_path):
    said = [(0, "Is"), (0, "it?"), (1, "Yes.")]
    words = [{"word": word, "speaker": who, "start": n, "end": n + 1} for n, (who, word) in enumerate(said)]
    clauses, _ = read(tmp_path, lines(deepgram(0, "", 0, 3000, "", True, words=words) | {"channel_index": [0, 1]}))
    assert [(c.speaker, c.text, c.end_ms) for c in clauses] == [
        ("speaker 0", "Is it?", 2000),
        ("speaker 1", "Yes.", 3000),
    ]


def test_deepgram_prerecorded_without_utterances_is_cut_at_pauses(tmp_path):
    def channel(*said):
        return {"alternatives": [{"words": [{"word": word, "start": at, "end": at + 0.5} for at, word in said]}]}

    channels = [channel((0, "is"), (1, "it"), (4, "good")), channel((2, "yes"))]
    clauses, _ = read(tmp_path, lines({"results": {"channels": channels}}))
    assert [(c.speaker[-1], c.text) for c in clauses] == [("0", "is it"), ("1", "yes"), ("0", "good")]


def test_deepgram_flux_keeps_only_ended_turns(tmp_path):
    turn = {"type": "TurnInfo", "turn_index": 0, "audio_window_start": 0, "audio_window_end": 1}
    events = [("EagerEndOfTurn", "It"), ("TurnResumed", "It is"), ("EndOfTurn", "It is red.")]
    clauses, _ = read(tmp_path, lines(*(turn | {"event": event, "transcript": text} for event, text in events)))
    assert [clause.text for clause in clauses] == ["It is red."]


def test_assemblyai_without_formatting_and_with_a_late_speaker(tmp_path):
    turns = [assemblyai(n, *turn, True, formatted=False) for n, turn in enumerate(TURNS)]
    revision = {"type": "SpeakerRevision", "revisions": [{"turn_order": 2, "speaker_label": "A"}]}
    mapping = FieldMapping(speakers={"Speaker a": "agent"})
    clauses, _ = read(tmp_path, lines(*turns, revision), mapping=mapping)
    assert [clause.text for clause in clauses] == [text.lower() for text in TEXTS]
    assert [clause.speaker for clause in clauses] == ["speaker C", "agent", "agent", "agent"]


def test_subtitles_join_the_cues_of_a_sentence_and_drop_markup(tmp_path):
    cues = ["<v.loud Ana>I need the", "<i>blue</i> R&amp;D\nfolder.", "Is 1 < 2?\n<v Bo>42"]
    vtt = "WEBVTT\n" + "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000 align:start\n{cue}\n" for n, cue in enumerate(cues))
    assert [(c.speaker, c.text, c.end_ms) for c in read(tmp_path, vtt)[0]] == [
        ("Ana", "I need the blue R&D folder.", 2000),
        ("Ana", "Is 1 < 2?", 3000),
        ("Bo", "42", 3000),
    ]


def test_folders_are_read_and_missing_files_named(tmp_path):
    (tmp_path / "a.txt").write_text(SAMPLES["text"])
    (tmp_path / ".DS_Store").write_bytes(b"\0\0\0")
    fault, *clauses = read_events([tmp_path / "gone", tmp_path])
    assert str(fault) == f"{tmp_path / 'gone'}: No such file or directory"
    assert [clause.text for clause in clauses] == TEXTS


@needs_shared
def test_the_vendors_samples_give_the_same_call():
    expected = json.loads((SHARED / "formats/call.expected.json").read_text())["utterances"]
    faults = []
    calls = list(read_files(VENDOR_SAMPLES, faults.append))
    assert len({call.id for call in calls}) == len(VENDOR_SAMPLES) == 19
    assert not any(fault.is_error for fault in faults)
    for path, call in zip(VENDOR_SAMPLES, calls, strict=True):
        clauses = [event for _, event in call.events if isinstance(event, Clause)]
        if "twilio" in path.name:  # it has no times to put these two right by
            clauses[3:5] = clauses[4], clauses[3]
        assert turn_taking([c.speaker for c in clauses]) == turn_taking([u["role"] for u in expected]), path.name
        for clause, utterance in zip(clauses, expected, strict=True):
            text = utterance["text"]
            if "genesys" in path.name:
                text = re.sub(r"[.,?]", "", text.lower()).replace("two", "2")
            elif "redacted" in path.name:
                text = re.sub("Dana|Priya Raman", lambda m: "*" * len(m[0]) if "*" in clause.text else "[PII]", text)  # noqa: B023
            assert clause.text == text, path.name
        if clauses[0].start_ms is not None:
            assert clauses[3].start_ms - clauses[0].start_ms == 13_300, path.name
