"""The word tags that the papers' features need, read off dependency trees."""

from collections.abc import Sequence

from stream_coref.evaluation.corpora import Token
from stream_coref.models.attributes import DEPTHS

_ARGUMENTS = {"nsubj", "csubj", "obj", "iobj", "ccomp", "xcomp", "expl"}
_SUBORDINATE = {"ccomp", "xcomp", "advcl", "acl", "csubj"}


def tag_tokens(tokens: Sequence[Token]) -> list[tuple[str, str, str, int]]:
    """Each token's part of speech, supertag, grammatical function and depth of embedding."""
    functions = [token.deprel if token.deprel == "nmod:poss" else token.deprel.split(":")[0] for token in tokens]
    arguments: list[set[str]] = [set() for _ in tokens]
    for position, token in enumerate(tokens):
        if token.head >= 0 and functions[position] in _ARGUMENTS:
            arguments[token.head].add("+L" if position < token.head else "+R")
    tags = []
    for position, token in enumerate(tokens):
        side = "" if token.head < 0 else "/L" if token.head < position else "/R"
        supertag = functions[position] + side + "".join(sorted(arguments[position]))
        depth, above = 0, position
        for _ in tokens:
            if above < 0:
                break
            depth += functions[above] in _SUBORDINATE
            above = tokens[above].head
        tags.append((token.xpos, supertag, functions[position], min(depth, DEPTHS - 1)))
    return tags
