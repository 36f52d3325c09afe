"""Live coreference for call-centre transcripts. Start with `load()`."""

from importlib import import_module
from typing import TYPE_CHECKING

from stream_coref.errors import CorefError, InputError, ModelError

if TYPE_CHECKING:
    from stream_coref.api import Dialog, Resolver, load

__all__ = ["CorefError", "Dialog", "InputError", "ModelError", "Resolver", "load"]


def __getattr__(name: str) -> object:
    # The API pulls in numpy and onnxruntime, which `stream-coref --help` should not wait for.
    if name in __all__:
        return getattr(import_module("stream_coref.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
