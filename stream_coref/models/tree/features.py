"""The 25 features of a pair, by the paper's names and in its order."""

from collections.abc import Iterable
from typing import NamedTuple

from stream_coref.core import lexicon
from stream_coref.core.analysis import Markable
from stream_coref.models.tree.discourse import Discourse, Located

_FUNCTIONS = {"nsubj": "subject", "expl": "subject", "obj": "object", "iobj": "object", "obl": "oblique"}
_CASES = {"subject": "nominative", "object": "objective", "oblique": "objective"}


class Features(NamedTuple):
    ante_gram_func: str
    ante_npform: str
    ante_agree: str
    ante_case: str
    ante_s_depth: int
    ana_gram_func: str
    ana_npform: str
    ana_agree: str
    ana_case: str
    ana_s_depth: int
    agree_comp: bool
    npform_comp: bool
    wdist: int
    mdist: int
    sdist: int
    syn_par: bool
    # Those for spoken dialogue:
    ante_exp_type: str
    ana_np_pref: float
    ana_vp_pref: float
    ana_s_pref: float
    mdist_3mf3p: int
    mdist_3n: int
    ante_tfidf: float
    ante_ic: float
    wdist_ic: float


BASELINE = Features._fields[:16]
SPOKEN = Features._fields[16:]
_OF_NON_NOMINALS = frozenset(SPOKEN) - {"mdist_3mf3p", "wdist_ic"}


def admits_non_nominal(features: Iterable[str]) -> bool:
    """Verb phrases and sentences are candidates only for a tree with a feature that is about them."""
    return not _OF_NON_NOMINALS.isdisjoint(features)


def describe_pair(discourse: Discourse, antecedent: Located, pronoun: Located) -> Features:
    a, b = _describe(antecedent), _describe(pronoun)
    nominal = antecedent.markable.kind == "np"
    nominals_between = pronoun.nominals_before - antecedent.nominals_before - nominal
    accessible_between = pronoun.accessible_before - antecedent.accessible_before - (not nominal)
    information = antecedent.end.information - antecedent.start.information
    return Features._make(
        (
            *a,
            *b,
            a.agreement == b.agreement,
            a.form == b.form,
            pronoun.start.word - antecedent.end.word,
            pronoun.markable.id - antecedent.markable.id,  # "I" and "you" count too
            pronoun.start.sentence - antecedent.start.sentence,
            a.function == b.function,
            antecedent.markable.kind,
            *pronoun.preferences,
            1 + nominals_between,
            1 + nominals_between + accessible_between,
            discourse.mean_tfidf(antecedent.words),
            0.0 if nominal else information / len(antecedent.words),
            pronoun.start.information - antecedent.end.information,
        )
    )


class _Grammar(NamedTuple):
    function: str
    form: str
    agreement: str
    case: str
    depth: int


def _describe(located: Located) -> _Grammar:
    markable = located.markable
    if markable.kind != "np":
        return _Grammar("none", "none", located.agreement, "none", markable.depth)
    function = _FUNCTIONS.get(markable.function, "other")
    if markable.function == "nmod:poss":
        return _Grammar(function, _form(markable), located.agreement, "possessive", markable.depth)
    return _Grammar(function, markable.form, located.agreement, _CASES.get(function, "other"), markable.depth)


def _form(possessor: Markable) -> str:
    return "possessive pronoun" if possessor.head in lexicon.POSSESSIVES else possessor.form
