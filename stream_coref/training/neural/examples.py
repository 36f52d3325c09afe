"""Labelled dialogs as the network sees them: windows of pieces, with the true answer to each of its questions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stream_coref.core import lexicon
from stream_coref.evaluation.corpora import LabelledClause, LabelledDialog
from stream_coref.models.analyser import find_word_span
from stream_coref.models.attributes import GENDERS
from stream_coref.models.bundle import Labels
from stream_coref.models.spans import WordSpan
from stream_coref.models.windows import Splitter, Window
from stream_coref.training.neural.syntax import tag_tokens

IGNORED = -100  # torch's mark for a missing label
_MOST_PIECES = 1300  # in one example


class Truth(NamedTuple):
    entity: str | None
    type: int = IGNORED
    gender: int = IGNORED
    referring: int = 1
    members: tuple[str, ...] = ()


@dataclass
class Passage:
    """One window of a clause."""

    text: str  # the whole clause's
    window: Window
    truths: dict[WordSpan, Truth]
    tags: list[tuple[int, int, int, int]]  # empty where the corpus has no trees


class Line(NamedTuple):
    clause: LabelledClause
    passages: list[Passage]


@dataclass
class Example:
    """A dialog, or a stretch of a long one."""

    lines: list[Line]
    auxiliary: bool  # labelled under other conventions, so it teaches tags and links, but not what a mention is
    anonymous: bool  # the speakers' roles are hidden

    @property
    def size(self) -> int:
        return sum(len(passage.window.pieces) for line in self.lines for passage in line.passages)


def collect_labels(dialogs: Sequence[LabelledDialog], auxiliary: Sequence[LabelledDialog]) -> Labels:
    """The classes that are frequent enough to learn. Where the data has none of a kind, one stands in."""
    clauses = [clause for dialog in dialogs for clause in dialog.clauses]
    tags = [tag for dialog in (*dialogs, *auxiliary) for clause in dialog.clauses for tag in tag_tokens(clause.tokens)]
    stacks = Counter(clause.task_stack for clause in clauses if clause.task_stack)
    pos, supertags, functions = (Counter(str(tag[column]) for tag in tags).most_common(96) for column in range(3))
    return Labels(
        pos=[tag for tag, _ in pos] or ["X"],
        supertags=[tag for tag, _ in supertags] or ["dep"],
        functions=[tag for tag, _ in functions] or ["dep"],
        types=sorted({m.type for clause in clauses for m in clause.mentions if m.type}) or ["abstract"],
        acts=sorted({act for clause in clauses for act in clause.dialog_acts}) or ["statement"],
        stacks=[stack for stack, _ in stacks.most_common(24)] or [("service",)],
    )


def index_of(value: object, classes: Sequence[object]) -> int:
    return classes.index(value) if value in classes else IGNORED


class ExampleMaker:
    def __init__(self, splitter: Splitter, labels: Labels) -> None:
        self._splitter = splitter
        self._labels = labels

    def make(self, dialog: LabelledDialog, *, auxiliary: bool, anonymous: bool) -> Iterator[Example]:
        genders = _find_genders(dialog)
        lines = [Line(clause, self._read(clause, genders, auxiliary)) for clause in dialog.clauses]
        lines = [line for line in lines if line.passages]
        parts = Example(lines, auxiliary, anonymous).size // _MOST_PIECES + 1
        for part in range(parts):
            if stretch := lines[part * len(lines) // parts : (part + 1) * len(lines) // parts]:
                yield Example(stretch, auxiliary, anonymous)

    def _read(self, clause: LabelledClause, genders: dict[str, int], auxiliary: bool) -> list[Passage]:
        truths = {(u.start, u.end, "np"): Truth(None, referring=u.status == "vague") for u in clause.unlinked}
        for mention in clause.mentions:
            said = clause.text[mention.start : mention.end]
            if mention.link == "pred" or said.lower() in lexicon.WE or said.lower() in lexicon.SPEAKER_PRONOUNS:
                continue
            end = mention.end if mention.kind == "np" else mention.start + len(said.rstrip(" .?!,") or said)
            type_ = IGNORED if auxiliary else index_of(mention.type, self._labels.types)
            truths[mention.start, end, mention.kind] = Truth(
                mention.entity, type_, genders.get(mention.entity, IGNORED), members=mention.members
            )
        passages = []
        for window in self._splitter.split(clause.text):
            inside = {
                find_word_span(window.spans, place): truth  # type: ignore[arg-type]
                for place, truth in truths.items()
                if window.spans[0][0] <= place[0] < window.spans[-1][1]
            }
            passages.append(Passage(clause.text, window, inside, self._tag(clause, window)))
        return passages

    def _tag(self, clause: LabelledClause, window: Window) -> list[tuple[int, int, int, int]]:
        if not clause.tokens:
            return []
        labels, spans = self._labels, [(token.start, token.end) for token in clause.tokens]
        tags = [
            (index_of(pos, labels.pos), index_of(supertag, labels.supertags), index_of(role, labels.functions), depth)
            for pos, supertag, role, depth in tag_tokens(clause.tokens)
        ]
        return [tags[find_word_span(spans, (start, end, "np")).first] for start, end in window.spans]


def _find_genders(dialog: LabelledDialog) -> dict[str, int]:
    """No corpus labels gender, but an entity's pronouns give it away."""
    seen: defaultdict[str, set[str]] = defaultdict(set)
    for clause in dialog.clauses:
        for mention in clause.mentions:
            word = clause.text[mention.start : mention.end].lower()
            if word in lexicon.PRONOUNS and word not in lexicon.DEMONSTRATIVES | lexicon.SPEAKER_PRONOUNS:
                seen[mention.entity].add(lexicon.PRONOUNS[word].gender)
    return {entity: GENDERS.index(genders.pop()) for entity, genders in seen.items() if len(genders) == 1}
