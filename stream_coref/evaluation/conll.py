"""The field's corpus formats: CoNLL-2012 and CorefUD's CoNLL-U in, CoNLL-2012 out. A sentence is a clause."""

import gzip
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from stream_coref.errors import InputError
from stream_coref.evaluation.answers import Place
from stream_coref.evaluation.corpora import LabelledClause, LabelledDialog, LabelledMention, Token, read_jsonl

_BRACKET = re.compile(r"\(([^()|]+)(\))?|([^()|]+)\)")
_UNSPACED = re.compile(r"n't|'(s|m|d|re|ve|ll)|[.,?!;:%]", re.IGNORECASE)
_WRITTEN_TOKEN = re.compile(r"\w+|\S")
_DOCUMENT = re.compile(r"#\s*(?:begin document|newdoc)(?: id *=)?(.*)", re.IGNORECASE)
_SPEAKER = re.compile(r"#\s*speaker *=(.*)", re.IGNORECASE)


def read_corpus(path: Path) -> list[LabelledDialog]:
    """Read labelled dialogs from JSON Lines, CoNLL-2012 or CoNLL-U; the content tells which. It may be a .gz."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or 'not a whole gzip file'}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8; save it as that") from None
    lines = [line.strip() for line in text.split("\n")]
    dialogs = read_jsonl(path, lines) if text.lstrip().startswith("{") else _read_columns(path, lines)
    if not dialogs:
        raise InputError(f"{path} holds no labelled dialog in JSON Lines, CoNLL-2012 or CoNLL-U")
    return dialogs


class _Sentence:
    def __init__(self) -> None:
        self.clause = LabelledClause(speaker="", text="")
        self._open: defaultdict[str, list[LabelledMention]] = defaultdict(list)
        self._space = False
        self._fused = range(0)  # the parts of a multiword token, such as "do" and "n't"
        self._space_after_fused = True

    def add_conll(self, columns: list[str]) -> None:
        word = columns[3] if len(columns) > 4 else "_"
        if len(columns) > 11 and columns[9] not in ("-", "_"):
            self.clause.speaker = columns[9]
        self._space = bool(self.clause.text) and not _UNSPACED.fullmatch(word)
        self._mark(*self._say(word), columns[-1])

    def add_conllu(self, columns: list[str]) -> None:
        number, word, _, upos, xpos, _, head, relation, _, misc = columns
        notes = dict(note.partition("=")[::2] for note in misc.split("|"))
        if "-" in number:
            self._fused, self._space_after_fused = range(*map(int, number.split("-"))), "SpaceAfter" not in notes
            return
        start = end = len(self.clause.text)  # an empty node has no text
        if "." not in number:
            start, end = self._say(word)
            self._space = int(number) not in self._fused and "SpaceAfter" not in notes
            self._space &= int(number) != self._fused.stop or self._space_after_fused
            if head.isdigit():
                self.clause.tokens.append(Token(start, end, upos, xpos, int(head) - 1, relation))
        self._mark(start, end, notes.get("Entity", ""))

    def finish(self) -> LabelledClause:
        if any(self._open.values()):
            raise ValueError("a mention is not closed by the end of its sentence")
        # Of two mentions with one span the first counts, as in the reference scorer.
        by_span = {(m.start, -m.end): m for m in reversed(self.clause.mentions) if m.start < m.end}
        self.clause.mentions = [by_span[span] for span in sorted(by_span)]
        return self.clause

    def _say(self, word: str) -> tuple[int, int]:
        self.clause.text += " " * self._space + word
        return len(self.clause.text) - len(word), len(self.clause.text)

    def _mark(self, start: int, end: int, brackets: str) -> None:
        for opened, closed_at_once, closed in _BRACKET.findall(brackets):
            entity = (opened or closed).split("-")[0]
            if opened:
                name, _, part = entity.partition("[")
                self._open[entity].append(LabelledMention(start=start, end=start, entity=name))
                if not part or part.startswith("1/"):  # of a discontinuous mention, the first part stands for all
                    self.clause.mentions.append(self._open[entity][-1])
            if closed or closed_at_once:
                if not self._open[entity]:
                    raise ValueError("a mention is closed that was never opened")
                self._open[entity].pop().end = end


def _read_columns(path: Path, lines: list[str]) -> list[LabelledDialog]:
    dialogs = [LabelledDialog(dialog_id=path.stem, clauses=[])]
    sentence = _Sentence()
    for number, line in enumerate([*lines, ""], 1):
        try:
            if not line or line.startswith("#"):
                if sentence.clause.text:
                    dialogs[-1].clauses.append(sentence.finish())
                    sentence = _Sentence()
                if document := _DOCUMENT.match(line):
                    name = re.sub(r"[\s();]+", " ", document[1]).strip() or f"{path.stem} {len(dialogs)}"
                    dialogs.append(LabelledDialog(dialog_id=name, clauses=[]))
                elif speaker := _SPEAKER.match(line):
                    sentence.clause.speaker = speaker[1].strip()
            elif re.match(r"[\d.-]+\t", line) and line.count("\t") == 9:
                sentence.add_conllu(line.split("\t"))
            elif re.search(r"\s([-_]|[\d()|]*[()][\d()|]*)$", line):
                sentence.add_conll(line.split())
            else:
                raise ValueError("not a row of JSON Lines, CoNLL-2012 or CoNLL-U")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return [dialog for dialog in dialogs if dialog.clauses]


def format_conll(dialog: LabelledDialog, chains: Iterable[Iterable[Place]]) -> Iterator[str]:
    """The dialog's lines with these chains. Tokens depend on the text alone, so a key and a response agree."""
    by_clause: defaultdict[int, list[tuple[Place, int]]] = defaultdict(list)
    for entity, chain in enumerate(chains):
        for place in chain:
            by_clause[place.clause].append((place, entity))
    name = re.sub(r"\s+", "_", dialog.dialog_id)
    yield f"#begin document ({name}); part 000"
    for number, clause in enumerate(dialog.clauses):
        tokens = list(_WRITTEN_TOKEN.finditer(clause.text))
        speaker = re.sub(r"\s+", "_", clause.speaker) or "-"
        for position, (token, marks) in enumerate(zip(tokens, _bracket(tokens, by_clause[number]), strict=True)):
            yield "\t".join([name, "0", str(position), token[0], *"-----", speaker, "*", "|".join(marks) or "-"])
        yield ""
    yield "#end document"


def _bracket(tokens: Sequence[re.Match[str]], mentions: Sequence[tuple[Place, int]]) -> list[list[str]]:
    marks: list[list[str]] = [[] for _ in tokens]
    for place, entity in sorted(mentions, key=lambda mention: (mention[0].start, -mention[0].end)):
        inside = [i for i, token in enumerate(tokens) if token.start() < place.end and place.start < token.end()]
        if len(inside) == 1:
            marks[inside[0]].append(f"({entity})")
        elif inside:
            marks[inside[0]].append(f"({entity}")
            marks[inside[-1]].insert(0, f"{entity})")
    return marks
