"""A model on disk: a folder with a manifest, a tokenizer, ONNX graphs and JSON files. Nothing in it is pickled."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import onnxruntime
from pydantic import BaseModel
from tokenizers import Tokenizer

from stream_coref.errors import ModelError

MODEL_VERSION = 1
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parent / "weights"

T = TypeVar("T")


class Labels(BaseModel):
    """What each output of the networks stands for, in order."""

    pos: list[str]
    supertags: list[str]
    functions: list[str]
    types: list[str]
    acts: list[str]
    stacks: list[tuple[str, ...]]


class Manifest(BaseModel):
    version: int = MODEL_VERSION
    encoder: str
    first_piece: int  # the id that opens a sequence
    labels: Labels
    rewrite_threshold: float = 0.79  # chosen on the dev sets, for nine right rewrites in ten


def open_graph(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # scale by processes: a clause is too small
    options.enable_mem_pattern = False  # it keeps a plan for every input shape, and so grows without end
    options.log_severity_level = 4
    slower = ["SkipLayerNormFusion"]  # its one node takes twice as long as the two that it replaces
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"], disabled_optimizers=slower)


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = self.read(MANIFEST, Manifest.model_validate)

    def read(self, name: str, parse: Callable[[Any], T]) -> T:
        """Parse one of the model's JSON files. Each has a `version`."""
        fields = self._open(name, lambda path: dict(json.loads(path.read_bytes())))
        if fields.get("version") != MODEL_VERSION:
            raise ModelError(f"{self.folder / name} is not in model format {MODEL_VERSION}; upgrade stream-coref")
        return self._open(name, lambda _: parse(fields))

    def tokenizer(self) -> Tokenizer:
        return self._open("tokenizer.json", lambda path: Tokenizer.from_file(str(path)))

    def graph(self, name: str) -> onnxruntime.InferenceSession:
        return self._open(f"{name}.onnx", open_graph)

    def fingerprint(self) -> bytes:
        """Equal for two models whose networks are the same."""
        paths = [self.folder / "tokenizer.json", *sorted(self.folder.glob("*.onnx"))]
        return b"".join(crc32(path.read_bytes()).to_bytes(4) for path in paths)

    def _open(self, name: str, load: Callable[[Path], T]) -> T:
        path = self.folder / name
        if not path.is_file():
            raise ModelError(f"{path} is missing; name a folder made by `stream-coref train`, or reinstall the package")
        try:
            return load(path)
        except Exception as error:  # onnxruntime and tokenizers raise nothing narrower
            raise ModelError(f"{path} is damaged; copy the model again, or reinstall the package") from error
