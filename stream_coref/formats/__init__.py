"""Transcript formats: a payload in, input events out."""
