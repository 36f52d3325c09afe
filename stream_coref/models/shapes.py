"""Sizes that the graphs and the code around them agree on. They are part of the model format."""

from stream_coref.core.analysis import Outcome

MENTION = 256  # a markable in its clause
LEXICAL = 48  # its words, out of context
MARKABLE = MENTION + LEXICAL
PAIR = 192
KEY = PAIR + LEXICAL  # what is kept of a markable, to serve as an antecedent
SUMMARY = 128  # a clause
TRACKED = 128  # the dialog so far
STEPS = 16  # to the unit, in a key's bytes

# What an anaphor can be, if not linked to a candidate.
SLOTS: tuple[Outcome, ...] = ("new", "non_referring", "speaker", "addressee", "group")
