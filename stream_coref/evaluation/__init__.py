"""Labelled corpora, and how well the engine does on them."""
