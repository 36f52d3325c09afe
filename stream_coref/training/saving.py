"""Writes a model that differs from another in a few JSON files."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from stream_coref.errors import InputError


def save_model(source: Path, folder: Path, files: Mapping[str, BaseModel]) -> None:
    """Make `folder` the model in `source`, with `files` in place of its own."""
    try:
        if folder.resolve() != source.resolve():
            shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.pt"), dirs_exist_ok=True)
        for name, content in files.items():
            (folder / name).write_text(content.model_dump_json(), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write the model to {folder}: {error.strerror or error}") from None
