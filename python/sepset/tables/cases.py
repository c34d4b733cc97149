"""A table file read as cases of a model."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from ..arrow import state_array
from ..batch.columns import BadCell, Cases, encode_columns
from ..batch.frames import KEPT
from ..batch.header import match_columns
from ..errors import QueryError
from ..files import Path
from ..names import Names, to_names
from ..network import Network
from .kinds import kind_of
from .spelling import FileEncoder, Spellings
from .text_source import TextSource

if TYPE_CHECKING:
    from ..dynamic import DynamicNetwork
    from .parquet_source import ParquetSource


class Piece(NamedTuple):
    """Some rows as they stand in the file and as cases, and the fraction of the file that they end at."""

    batch: Any
    cases: Cases
    fraction: float


class ModelVocabulary:
    """The names of a model, and the columns to keep, under any spelling."""

    def __init__(self, model: Network | DynamicNetwork, keep: Names, missing: Names) -> None:
        self.states = {variable: model.states(variable) for variable in model.variables}
        self.variables = Spellings(self.states)
        self.keep = to_names(keep)
        self._missing = to_names(missing)
        self._columns = cache(Spellings({*self.states, *self.keep}).readings)
        self.encoder = cache(self._encoder)

    def named_columns(self, cells: Sequence[str]) -> set[str]:
        return {name for cell in cells for name in self._columns(cell)}

    def is_state(self, text: str) -> bool:
        return bool(self._all_states.readings(text))

    def fits(self, header: Sequence[str], cells: Sequence[str]) -> bool:
        """Whether the cells read as a case under this header."""
        try:
            for column, cell in zip(header, cells, strict=True):
                if column not in self.keep and (variable := self.variables.find(column)) is not None:
                    self.encoder(variable, column).read_name(cell)
        except (QueryError, ValueError):
            return False
        return True

    def _encoder(self, variable: str, column: str) -> FileEncoder:
        return FileEncoder(variable, self.states[variable], column, self._missing)

    @cached_property
    def _all_states(self) -> Spellings:
        return Spellings({state for states in self.states.values() for state in states})


class CaseFile:
    """An open table file. `positions` maps each observed variable to its column in `schema`."""

    def __init__(
        self,
        path: Path,
        model: Network | DynamicNetwork,
        resources: contextlib.ExitStack,
        *,
        keep: Names,
        missing: Names,
        encoding: str,
        delimiter: str | None,
        format: str | None,
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise QueryError(f"the cases must be the path of a file, not a {type(path).__name__}")
        if not hasattr(model, "variables") or not hasattr(model, "states"):
            raise QueryError(f"the model must be a Network or a DynamicNetwork, not {model!r}")
        name = os.fspath(path)
        kind, vocabulary = kind_of(name, format), ModelVocabulary(model, keep, missing)
        self._source: TextSource | ParquetSource
        if kind.format == "parquet":
            from . import parquet_source

            self._source = parquet_source.ParquetSource(name, resources)
        else:
            series = not isinstance(model, Network)
            self._source = TextSource(name, kind, encoding, delimiter, vocabulary, series, resources)
        self.schema, self.states = self._source.schema, vocabulary.states
        names = self.schema.names
        try:
            columns = Spellings(names if vocabulary.keep else ())
            self.kept = [kept if (found := columns.find(kept)) is None else found for kept in vocabulary.keep]
            self.positions = match_columns(names, self.states, self.kept, vocabulary.variables.find)
        except QueryError as error:
            raise QueryError(f"{name}: {error}") from None
        self._encoders = [
            (number, vocabulary.encoder(variable, names[self.positions[variable]]), self.positions[variable])
            for number, variable in enumerate(self.states)
            if variable in self.positions
        ]

    def pieces(self, most_rows: int) -> Iterator[Piece]:
        """The file in order. There is always a piece, if only one of no rows."""
        done, before = 0, 0.0
        for batch, fraction in self._source.batches():
            for start in range(0, len(batch), most_rows):
                part = batch.slice(start, most_rows)
                yield self._piece(part, done, before + (fraction - before) * (start + len(part)) / len(batch))
                done += len(part)
            before = fraction
        if not done:
            yield self._piece(pa.RecordBatch.from_pylist([], schema=self.schema), 0, 1.0)

    def _piece(self, batch: Any, first_row: int, fraction: float) -> Piece:
        sources = [(number, encoder, batch.column(position)) for number, encoder, position in self._encoders]
        try:
            return Piece(batch, encode_columns(len(batch), sources), fraction)
        except BadCell as bad:
            place = self._source.locate(first_row + bad.row)
            raise QueryError(f"{place}, column {bad.column!r}: {bad.reason}") from None


def _tidy(file: CaseFile, piece: Piece) -> Any:
    arrays, fields, variables = piece.batch.columns, list(file.schema), list(file.states)
    for number, codes, _ in piece.cases.columns:
        variable = variables[number]
        position = file.positions[variable]
        if not pa.types.is_nested(arrays[position].type):  # lists of states stay as they are
            arrays[position] = state_array(codes, file.states[variable])
        fields[position] = pa.field(variable, arrays[position].type)
    fields = [field.with_metadata(KEPT) if field.name in file.kept else field for field in fields]
    return pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields))


def read_cases(
    path: Path,
    model: Network | DynamicNetwork,
    *,
    keep: Names = (),
    missing: Names = (),
    encoding: str = "utf-8",
    delimiter: str | None = None,
    format: str | None = None,
) -> Any:
    """A CSV, TSV or Parquet file as an Arrow table for `query_batch`, or a dynamic model's `filter`.

    Variables and states come back spelled as in the model, with null for unobserved. Other columns, and
    those in `keep`, are left as they are. `missing` adds ways to write a missing value.
    """
    with contextlib.ExitStack() as resources:
        file = CaseFile(
            path,
            model,
            resources,
            keep=keep,
            missing=missing,
            encoding=encoding,
            delimiter=delimiter,
            format=format,
        )
        return pa.Table.from_batches([_tidy(file, piece) for piece in file.pieces(most_rows=1 << 20)])
