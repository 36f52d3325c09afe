"""Trains the analyser and the neural scorer as one network, and exports it. Needs the `train` extra."""
