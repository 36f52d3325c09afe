from random import Random

from stream_coref.core import lexicon
from stream_coref.evaluation.conll import read_corpus
from stream_coref.training.neural.augment import Augmenter
from tests.support import ROOT


def mentions(dialog):
    return [(c.text[m.start : m.end].lower(), m.entity) for c in dialog.clauses for m in c.mentions]


def test_variation_changes_the_text_and_keeps_the_labels_on_their_words():
    dialogs = read_corpus(ROOT / "data/written-dev.jsonl")
    augmenter, changed = Augmenter(dialogs), 0
    for seed, dialog in enumerate(dialogs):
        varied = augmenter.vary(dialog, Random(seed))
        changed += varied != dialog
        for (said, entity), (now_said, now_entity) in zip(mentions(dialog), mentions(varied), strict=True):
            assert entity == now_entity
            assert now_said == said if said in lexicon.PRONOUNS else now_said.strip()
    assert changed > len(dialogs) / 2
