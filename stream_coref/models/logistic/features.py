"""The Basic, Dialog and Task features of a pair, and their unigrams, bigrams and trigrams.

A pair becomes a row of `SLOTS` hashed indices into the weights. Every slot belongs to one feature set, so a model
that does without a set only leaves out columns. Index 0 is an empty slot, and has no weight.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from stream_coref.models.logistic.mentions import GRAMS, Labels, Mention, bucket

_BITS = 18
WEIGHTS = 2**_BITS

Feature = Callable[[Mention, Mention], int]  # of an antecedent and an anaphor


def _each(label: str) -> dict[str, Feature]:
    at = Labels._fields.index(label)
    return {f"antecedent {label}": lambda a, _: a.labels[at], f"anaphor {label}": lambda _, b: b.labels[at]}


def _each_and_agreement(label: str) -> dict[str, Feature]:
    at = Labels._fields.index(label)
    return {**_each(label), f"same {label}": lambda a, b: a.labels[at] == b.labels[at]}


def _edit_distance(a: Sequence[str], b: Sequence[str]) -> int:
    """In fifths of the longer one."""
    return round(5 * Levenshtein.normalized_distance(a, b))


# N-grams are runs of neighbours, so features that tell more together stand together.
FEATURE_SETS: dict[str, dict[str, Feature]] = {
    "basic": {
        **_each("clause_id"),
        "same clause": lambda a, b: a.markable.clause == b.markable.clause,
        "distance in words": lambda a, b: bucket(b.first_word - a.end_word),
        "distance in clauses": lambda a, b: bucket(b.markable.clause - a.markable.clause),
        "distance in mentions": lambda a, b: bucket(b.position - a.position),
        **_each_and_agreement("form"),
        "same head": lambda a, b: a.head == b.head,
        "containment": lambda a, b: (a.text in b.text) + 2 * (b.text in a.text),
        "text edit distance": lambda a, b: _edit_distance(a.text, b.text),
        **_each_and_agreement("type"),
        **_each_and_agreement("number"),
        **_each_and_agreement("gender"),
        **_each_and_agreement("person"),
        **_each("length"),
        "pos edit distance": lambda a, b: _edit_distance(a.pos, b.pos),
        "supertag edit distance": lambda a, b: _edit_distance(a.supertags, b.supertags),
    },
    "dialog": {
        **_each("turn_id"),
        "same turn": lambda a, b: a.turn == b.turn,
        **_each("speaker"),
        "same speaker": lambda a, b: a.speaker == b.speaker,
        "distance in turns": lambda a, b: bucket(b.turn - a.turn),
        **_each("dialog_acts"),
    },
    "task": {
        **_each("stack"),
        **_each("stack_depth"),
        "distance in stack actions": lambda a, b: bucket(b.stack_actions - a.stack_actions),
        "same subtask": lambda a, b: a.segment == b.segment,
        **_each("subtask"),
    },
}
_FEATURES = {name: feature for features in FEATURE_SETS.values() for name, feature in features.items()}
_FORMS = "antecedent form", "anaphor form"


def _list_grams(names: Sequence[str]) -> Iterator[Sequence[str]]:
    for n in (1, 2, 3):
        yield from (names[start : start + n] for start in range(len(names) - n + 1))
    # What a distance or a match means depends on the forms: two pronouns with one head tell little.
    yield from ((name, *_FORMS) for name in names if not name.startswith(("antecedent", "anaphor")))


def _multiplier(*names: str) -> int:
    """An odd 64-bit number, for multiply-shift hashing."""
    return int.from_bytes(blake2b("/".join(names).encode(), digest_size=8).digest()) | 1


_GRAMS = [(group, gram) for group, features in FEATURE_SETS.items() for gram in _list_grams(list(features))]
# [place in the n-gram, n-gram]; a multiplier of 0 blanks the places that a short one lacks.
_MEMBERS = np.array([[*map(list(_FEATURES).index, gram), 0, 0][:3] for _, gram in _GRAMS]).T
_MULTIPLIERS = np.array([[*(_multiplier(name, *gram) for name in gram), 0, 0][:3] for _, gram in _GRAMS], np.uint64).T
_ROLES = np.array([_multiplier(role) for role in ("antecedent", "anaphor", "between")], np.uint64).repeat(
    [3 * GRAMS, 3 * GRAMS, GRAMS]
)
_SET_OF_SLOT = [group for group, _ in _GRAMS] + ["basic"] * len(_ROLES)
_NOTHING_BETWEEN = bytes(4 * GRAMS)
SLOTS = len(_SET_OF_SLOT)


def find_slots(feature_sets: Collection[str]) -> list[int]:
    return [slot for slot, group in enumerate(_SET_OF_SLOT) if group in feature_sets]


def encode_pairs(pairs: Sequence[tuple[Mention, Mention]]) -> NDArray[np.int32]:
    """[pair, slot]"""
    features = _FEATURES.values()
    values = np.array([feature(a, b) + 1 for a, b in pairs for feature in features], np.uint64)
    values = values.reshape(-1, len(features))
    grams = sum(values[:, members] * multipliers for members, multipliers in zip(_MEMBERS, _MULTIPLIERS, strict=True))
    words = b"".join(
        a.grams + b.grams + (b.grams_before if b.position == a.position + 1 else _NOTHING_BETWEEN) for a, b in pairs
    )
    hashes = np.hstack([grams, np.frombuffer(words, "<u4").reshape(-1, len(_ROLES)) * _ROLES])
    return np.asarray(hashes >> np.uint64(64 - _BITS), np.int32)
