"""Trains the scorers of the two published methods. Needs no torch."""
