"""The closed word classes of English that the engine relies on. All entries are lower case."""

import re
from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Pronoun(NamedTuple):
    person: int
    number: str
    gender: str


PRONOUNS = {
    word: pronoun
    for words, pronoun in {
        "i me my mine myself im": Pronoun(1, "singular", "unknown"),
        "you your yours yourself yourselves u ur ya youre": Pronoun(2, "unknown", "unknown"),
        "he him his himself hes": Pronoun(3, "singular", "masculine"),
        "she her hers herself shes": Pronoun(3, "singular", "feminine"),
        "it its itself this that thats": Pronoun(3, "singular", "neuter"),
        "they them their theirs themselves em theyre these those": Pronoun(3, "plural", "unknown"),
    }.items()
    for word in words.split()
}
DEMONSTRATIVES = _words("this that thats these those")
PLACE_DEICTICS = _words("here there")
POSSESSIVES = _words("my your ur his her its our their")
REFLEXIVES = _words("myself yourself yourselves himself herself itself themselves")
# These are mentions wherever they stand. The others can be determiners, conjunctions or spelled letters.
CERTAIN_PRONOUNS = PRONOUNS.keys() - DEMONSTRATIVES - _words("u ya em mine")
SPEAKER_PRONOUNS = frozenset(word for word, pronoun in PRONOUNS.items() if pronoun.person < 3)
WE = _words("we us our ours ourselves")

INDEFINITES = _words("a an another some any")
QUANTIFIERS = _words("all both each every either few many most much no several")
NUMERALS = _words("one two three four five six seven eight nine ten eleven twelve")
QUESTION_WORDS = _words("what which who whom whose when where why how")
DETERMINERS = INDEFINITES | DEMONSTRATIVES | POSSESSIVES | {"the"}
FILLERS = _words("uh um umm uhm er erm ah hmm mm")
AFTER_HEAD = _words("of in on at for from to with by about near under that which who where when i you we they , (")
VAGUE_HEADS = _words("one ones thing things stuff")

# What vendors leave where they redact: [PII], [CREDIT_CARD_1], <NAME>, {NAME}, ****, ####.
PLACEHOLDER = re.compile(r"[\[<{][A-Za-z][\w -]{1,40}[\]>}]|\*{2,}|#{3,}")
