"""Errors name the place, the fault and the remedy. None of them quotes a transcript."""


class CorefError(Exception):
    """Any error that stream-coref raises on purpose."""


class InputError(CorefError, ValueError):
    """The caller's input is at fault. The dialog is as it was before, and can go on."""


class ModelError(CorefError):
    """A model folder is missing, damaged or from a newer release."""
