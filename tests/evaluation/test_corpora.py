import gzip
import json

import pytest
from typer.testing import CliRunner

from stream_coref import InputError
from stream_coref.cli import app
from stream_coref.evaluation.conll import read_corpus
from tests.support import ROOT

CONLL = """#begin document (call); part 000
call 0 0 My PRP$ * - - - Ann * (1|(0)
call 0 1 van NN * - - - Ann * 1)
call 0 2 died VBD * - - - Ann * -
call 0 3 . . * - - - Ann * -

call 0 0 It PRP * - - - Bob * (1)
call 0 1 's VBZ * - - - Bob * -
call 0 2 old JJ * - - - Bob * -

#end document
"""
CONLLU = """# newdoc id = call
# global.Entity = eid-etype-head
# speaker = Ann
1|My|_|PRON|PRP$|_|2|nmod:poss|_|Entity=(1-object-2(0-person-1)
2|van|_|NOUN|NN|_|3|nsubj|_|Entity=1)
3|died|_|VERB|VBD|_|0|root|_|SpaceAfter=No
4|.|_|PUNCT|.|_|3|punct|_|_

# speaker = Bob
1-2|It's|_|_|_|_|_|_|_|_
1|It|_|PRON|PRP|_|3|nsubj|_|Entity=(1-object-1)
2|'s|_|AUX|VBZ|_|3|cop|_|_
2.1|_|_|_|_|_|_|_|_|Entity=(7-object-1)
3|old|_|ADJ|JJ|_|0|root|_|_
""".replace("|", "\t")


def summarise(path):
    (dialog,) = read_corpus(path)
    return [(c.speaker, c.text, [(c.text[m.start : m.end], m.entity) for m in c.mentions]) for c in dialog.clauses]


@pytest.mark.parametrize("text", [CONLL, CONLLU], ids=["conll", "conllu"])
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_reads_both_formats(tmp_path, text, start, newline):
    path = tmp_path / "corpus"
    path.write_text(start + text, encoding="utf-8", newline=newline)
    assert summarise(path) == [
        ("Ann", "My van died.", [("My van", "1"), ("My", "0")]),
        ("Bob", "It's old", [("It", "1")]),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CONLL.replace("(1|", ""), "line 3: a mention is closed that was never opened"),
        (CONLL.replace(" 1)", " -"), "line 6: a mention is not closed"),
        ('{"dialog_id": "x"}', "line 1: not a labelled dialog .clauses"),
        ("Agent: hello there", "line 1: not a row of"),
        ("", "no labelled dialog"),
    ],
    ids=range(5),
)
def test_a_faulty_corpus_is_named_by_line(tmp_path, text, cause):
    (tmp_path / "corpus").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_corpus(tmp_path / "corpus")


def test_evaluate_scores_a_corpus_and_writes_files_for_the_official_scorer(tmp_path):
    (tmp_path / "corpus").write_text(CONLL)
    arguments = [str(tmp_path / "corpus"), "--true-mentions", "--output", "jsonl", "--write-conll", str(tmp_path)]
    result = CliRunner().invoke(app, ["evaluate", *arguments])
    rows = {row["metric"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert rows["chains"]["f1"] == rows["pronouns: it"]["f1"] == 100
    for name in ("key.conll", "response.conll"):
        assert [mentions for _, _, mentions in summarise(tmp_path / name)] == [[("My van", "0")], [("It", "0")]]


def test_a_compressed_corpus_reads_as_a_plain_one_unless_it_is_cut_short(tmp_path):
    plain, packed = ROOT / "data/written-dev.jsonl", tmp_path / "calls.jsonl.gz"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert read_corpus(packed) == read_corpus(plain)
    packed.write_bytes(packed.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a whole gzip file"):
        read_corpus(packed)
