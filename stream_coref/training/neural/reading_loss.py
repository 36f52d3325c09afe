"""The first half of a training step: the analyser's losses, and the analyses that it gives as it stands."""

from collections.abc import Sequence
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from stream_coref.core import lexicon
from stream_coref.core.analysis import Markable, Word
from stream_coref.models.analyser import describe_turn
from stream_coref.models.attributes import make_markable, make_words
from stream_coref.models.spans import KINDS, WordSpan, find_certain_pronouns, in_reading_order, select_spans
from stream_coref.training.neural.examples import IGNORED, Example, Passage, Truth, index_of
from stream_coref.training.neural.network import Network, best_classes
from stream_coref.training.neural.packing import encode, place_words, stack_spans

_UNLABELLED = Truth(None, referring=IGNORED)


class ReadClause(NamedTuple):
    speaker: str
    text: str
    task_stack: tuple[str, ...]
    markables: list[Markable]


class Readings(NamedTuple):
    dialogs: list[list[ReadClause]]
    # One item for each markable of the batch:
    truths: list[Truth]
    vectors: Tensor
    contexts: Tensor


def read_batch(network: Network, examples: Sequence[Example]) -> tuple[Readings, dict[str, Tensor]]:
    lines = [line for example in examples for line in example.lines]
    passages = [passage for line in lines for passage in line.passages]
    auxiliary = [e.auxiliary for e in examples for line in e.lines for _ in line.passages]
    states, static, offsets = encode(network.encoder, examples)
    words, scores, losses = _read_words(network, passages, auxiliary, states, offsets)
    chosen = [_choose_spans(*each) for each in zip(passages, words, scores, auxiliary, strict=True)]
    pieces = [
        (offset + passage.window.first_pieces[first], offset + passage.window.last_pieces[last], kind)
        for passage, offset, spans in zip(passages, offsets, chosen, strict=True)
        for first, last, kind in spans
    ]
    truths = [truth for spans in chosen for truth in spans.values()]
    vectors, logits = network.describer(states, network.reader.lexical(static), stack_spans(pieces))
    losses["attributes"] = 0.3 * _classify(logits, network.describer.class_sizes, [truth[1:4] for truth in truths])

    clause_of = torch.tensor([number for number, line in enumerate(lines) for _ in line.passages])
    summaries = network.reader.summary(states[offsets]).tanh().float()
    summaries = torch.zeros(len(lines), summaries.shape[1]).index_add(0, clause_of, summaries)
    tracked, stacks, losses["structure"] = _track(network, examples, summaries / clause_of.bincount()[:, None])

    classes = iter(best_classes(logits, network.describer.class_sizes).tolist())
    found = (
        [
            make_markable(network.labels, p.text, (own[a].start, own[b].end), kind, own[a : b + 1], next(classes))
            for a, b, kind in spans
        ]
        for p, own, spans in zip(passages, words, chosen, strict=True)
    )
    clauses = (
        ReadClause(
            line.clause.speaker, line.clause.text, stack, [m for ms in islice(found, len(line.passages)) for m in ms]
        )
        for line, stack in zip(lines, stacks, strict=True)
    )
    dialogs = [list(islice(clauses, len(example.lines))) for example in examples]
    contexts = tracked[clause_of.repeat_interleave(torch.tensor([len(spans) for spans in chosen]))]
    return Readings(dialogs, truths, vectors, contexts), losses


def _read_words(
    network: Network, passages: Sequence[Passage], auxiliary: Sequence[bool], states: Tensor, offsets: Sequence[int]
) -> tuple[list[list[Word]], list[np.ndarray], dict[str, Tensor]]:
    reader = network.reader
    counts = [len(passage.window.spans) for passage in passages]
    firsts, lasts, real = places = place_words(passages, offsets)
    scores = reader.score_words(states, firsts, lasts)
    wanted = np.zeros(scores.shape, np.float32)
    for row, passage in enumerate(passages):
        for first, last, kind in passage.truths:
            wanted[row, KINDS.index(kind), first, last] = 1
    asked = places.mask_runs() & ~torch.tensor(auxiliary)[:, None, None, None]
    span_loss = functional.binary_cross_entropy_with_logits(
        scores[asked], torch.from_numpy(wanted)[asked], reduction="sum"
    )

    logits = reader.tags(states)[firsts[real]]
    true_tags = [tag for p, count in zip(passages, counts, strict=True) for tag in p.tags or [(IGNORED,) * 4] * count]
    tags, ends = best_classes(logits, reader.tag_sizes).tolist(), accumulate(counts)
    words = [
        make_words(network.labels, passage.text, passage.window.spans, tags[end - count : end])
        for passage, count, end in zip(passages, counts, ends, strict=True)
    ]
    plain = scores.detach().numpy()
    losses = {"spans": 0.6 * span_loss, "tags": 0.15 * _classify(logits, reader.tag_sizes, true_tags)}
    return words, [plain[row, :, :count, :count] for row, count in enumerate(counts)], losses


def _choose_spans(
    passage: Passage, words: Sequence[Word], scores: np.ndarray, auxiliary: bool
) -> dict[WordSpan, Truth]:
    """The spans found, each with the truth of the one that it resembles, and the true ones that were missed."""
    found = select_spans(passage.text, words, scores)
    if auxiliary:
        found = find_certain_pronouns(passage.text, words) + [span for span in found if span.kind != "np"]
    chosen = {span: passage.truths.get(span, _UNLABELLED) for span in found}
    for true, truth in passage.truths.items():
        rivals = [
            span
            for span, taken in chosen.items()
            if taken is _UNLABELLED and (span.kind == "np") == (true.kind == "np") and span.overlap(true) >= 0.4
            if span.kind != "np" or (span.last > span.first or words[span.first].text not in lexicon.PRONOUNS)
        ]
        if true not in chosen:
            chosen[max(rivals, key=true.overlap, default=true)] = truth
    for span, truth in chosen.items():
        if truth is _UNLABELLED and span.first == span.last and words[span.first].text in lexicon.PRONOUNS:
            chosen[span] = Truth(None, referring=0)
    return {span: chosen[span] for span in in_reading_order(list(chosen))}


def _track(
    network: Network, examples: Sequence[Example], summaries: Tensor
) -> tuple[Tensor, list[tuple[str, ...]], Tensor]:
    """The tracker's state after each clause, the stack that it predicts, and its loss."""
    labels, counts = network.labels, [len(example.lines) for example in examples]
    turns, wanted = [], []
    for example in examples:
        before = None
        for clause, _ in example.lines:
            turns.append(describe_turn("" if example.anonymous else clause.speaker, clause.speaker != before))
            wanted.append(
                (index_of((*clause.dialog_acts, None)[0], labels.acts), index_of(clause.task_stack, labels.stacks))
            )
            before = clause.speaker
    with torch.autocast("cpu", enabled=False):
        padded = [pad_sequence(list(values.split(counts))) for values in (summaries, torch.tensor(turns))]
        real = torch.arange(max(counts)) < torch.tensor(counts)[:, None]
        tracked, logits = (values.transpose(0, 1)[real] for values in network.tracker(*padded, None))
    stacks = [labels.stacks[stack] for _, stack in best_classes(logits, network.tracker.class_sizes).tolist()]
    return tracked, stacks, 0.3 * _classify(logits, network.tracker.class_sizes, wanted)


def _classify(logits: Tensor, sizes: list[int], wanted: Sequence[Sequence[int]]) -> Tensor:
    columns = torch.tensor(wanted, dtype=torch.long).view(-1, len(sizes)).T
    parts = zip(logits.float().split(sizes, 1), columns, strict=True)
    return torch.stack([functional.cross_entropy(part, column, reduction="sum") for part, column in parts]).sum()
