"""A flat table with one row for each mention, and its CSV and Parquet files."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import BinaryIO, TextIO

from stream_coref.errors import CorefError
from stream_coref.events import VERSION
from stream_coref.outputs.calls import Fields, ResolvedCall, gather_calls, place_of

COLUMNS: dict[str, type] = {
    "dialog_id": str,
    "clause": int,
    "source_id": str,
    "start_ms": int,
    "end_ms": int,
    "speaker": str,
    "start": int,
    "end": int,
    "text": str,
    "kind": str,
    "status": str,
    "entity": str,
    "label": str,
    "type": str,
    "antecedent_clause": int,
    "antecedent_start": int,
    "antecedent_end": int,
    "antecedent_text": str,
    "confidence": float,
    "clause_text": str,
    "rewrite": str,
    "version": int,
}

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_ROW_GROUP = 20_000


def mention_rows(call: ResolvedCall) -> Iterator[Fields]:
    """One row of `COLUMNS` for each mention, in order. The chains have the last word on entity, label and type.

    A verb phrase or sentence has a row only if something refers to it.
    """
    mentions = {place_of(mention): mention for clause in call.clauses for mention in clause["mentions"]}
    for chain in call.chains:
        final = {name: chain[name] for name in ("entity", "label", "type")}
        for mention in chain["mentions"]:
            mentions[place_of(mention)] = mentions.get(place_of(mention), mention | {"status": "new"}) | final
    links = {place_of(link["mention"]): link for link in call.links}
    clauses = {clause["clause"]: clause for clause in call.clauses}
    for place in sorted(mentions):
        clause, link = clauses[place[0]], links.get(place, {})
        fields = clause | mentions[place] | {"clause_text": clause["text"], "confidence": link.get("confidence")}
        fields |= {f"antecedent_{name}": value for name, value in link.get("antecedent", {}).items()}
        yield {column: fields.get(column) for column in COLUMNS}


def write_csv(events: Iterable[Fields], file: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for call in gather_calls(events):
        writer.writerows(map(_defuse, row.values()) for row in mention_rows(call))
        file.flush()


def _defuse(cell: object) -> object:
    is_formula = isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS))
    return f"'{cell}" if is_formula else cell


def write_parquet(events: Iterable[Fields], file: BinaryIO) -> None:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetWriter
    except ModuleNotFoundError:
        raise CorefError(
            "Parquet needs pyarrow: pip install pyarrow, or install stream-coref with its extra 'parquet'"
        ) from None

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
    schema = pyarrow.schema(
        {column: types[kind] for column, kind in COLUMNS.items()}, metadata={"stream-coref": str(VERSION)}
    )
    rows = (row for call in gather_calls(events) for row in mention_rows(call))
    with ParquetWriter(file, schema, compression="zstd") as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
