"""Cases as the core takes them: one column of integer codes for each observed variable."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.cells import recode_indices, recode_objects, recode_strings
from ..errors import QueryError
from ..evidence import finding_weights
from ..names import Names, find_state, is_name, state_tuple, to_names
from .buffers import integers, is_text, text_buffers, validity
from .frames import Frame, pandas_list
from .header import match_columns

UNOBSERVED = -1


class Column(NamedTuple):
    """A code is a state, UNOBSERVED, or (state count + i) for row i of `likelihoods`."""

    variable: int
    codes: NDArray[np.int32]
    likelihoods: NDArray[np.float64]


class Cases(NamedTuple):
    rows: int
    columns: list[Column]

    def part(self, start: int, stop: int) -> Cases:
        """Rows [start, stop), with only the likelihoods that they use."""
        columns = []
        for variable, all_codes, likelihoods in self.columns:
            codes = all_codes[start:stop]
            if len(likelihoods):
                codes, count = codes.copy(), likelihoods.shape[1]
                soft = codes >= count
                used, renumbered = np.unique(codes[soft], return_inverse=True)
                codes[soft], likelihoods = count + renumbered, likelihoods[used - count]
            columns.append(Column(variable, codes, likelihoods))
        return Cases(min(stop, self.rows) - start, columns)


class BadCell(QueryError):
    """A cell that is no finding on its variable. Rows count from 0."""

    def __init__(self, row: int, column: str, reason: str) -> None:
        super().__init__(row, column, reason)
        self.row = row
        self.column = column
        self.reason = reason

    def __str__(self) -> str:
        return f"row {self.row}, column {self.column!r}: {self.reason}"


def is_missing(cell: Any) -> bool:
    if cell is None or (isinstance(cell, float | np.floating) and np.isnan(cell)):
        return True
    pandas = sys.modules.get("pandas")
    return pandas is not None and (cell is pandas.NA or cell is pandas.NaT)


class Encoder:
    """Turns the cells of one variable into codes."""

    def __init__(self, variable: str, states: Sequence[str], column: str | None = None) -> None:
        self.variable = variable
        self.states = state_tuple(states)
        self.column = variable if column is None else column
        self._named: dict[tuple[type, Any], int] = {}
        self._likelihoods: dict[tuple[float, ...], int] = {}

    def encode(self, cells: Any, codes: NDArray[np.int32]) -> NDArray[np.float64]:
        """Fill `codes` from a list, a pandas Categorical or an Arrow array, and return their likelihoods."""
        self._likelihoods.clear()
        if isinstance(cells, list):
            recode_objects(cells, self._code, codes)
        elif hasattr(cells, "categories"):
            values = pandas_list(cells.categories)
            recode_indices(cells.codes, None, len(values), lambda i, row: self._code(values[i], row), codes)
        else:
            self._encode_arrow(cells, codes)
        return np.array(list(self._likelihoods)) if self._likelihoods else np.empty((0, len(self.states)))

    def read_name(self, name: Any) -> int:
        """The code of a string or number that is not exactly a state."""
        return UNOBSERVED if name == "" else find_state(self.variable, self.states, name)

    def _code(self, cell: Any, row: int) -> int:
        if type(cell) is str and cell in self.states:
            return self.states.index(cell)
        if is_missing(cell):
            return UNOBSERVED
        try:
            if is_name(cell):
                # The type is part of the key because 1 == 1.0 == True.
                if (key := (type(cell), cell)) not in self._named:
                    self._named[key] = self.read_name(cell)
                return self._named[key]
            weights = tuple(finding_weights(self.variable, self.states, cell))
        except QueryError as error:
            raise BadCell(row, self.column, str(error)) from None
        return len(self.states) + self._likelihoods.setdefault(weights, len(self._likelihoods))

    def _encode_arrow(self, cells: Any, codes: NDArray[np.int32]) -> None:
        import pyarrow as pa

        plain_text = is_text(cells)
        if not plain_text and not pa.types.is_dictionary(cells.type):
            try:
                cells = cells.dictionary_encode()
            except pa.ArrowNotImplementedError:  # lists of states, for one
                return recode_objects(cells.to_pylist(), self._code, codes)
        encode, start = self._encode_text if plain_text else self._encode_dictionary, 0
        for chunk in getattr(cells, "chunks", [cells]):
            if len(chunk):
                encode(chunk, codes[start : start + len(chunk)], start)
            start += len(chunk)

    def _encode_text(self, chunk: Any, codes: NDArray[np.int32], start: int) -> None:
        offsets, data = text_buffers(chunk)
        recode_strings(
            offsets,
            validity(chunk),
            data,
            lambda text, row: self._code(text.decode(errors="replace"), start + row),
            codes,
        )

    def _encode_dictionary(self, chunk: Any, codes: NDArray[np.int32], start: int) -> None:
        indices, values = chunk.indices, chunk.dictionary
        recode_indices(
            integers(indices),
            validity(indices),
            len(values),
            lambda index, row: self._code(values[index].as_py(), start + row),
            codes,
        )


def encode_columns(rows: int, sources: Sequence[tuple[int, Encoder, Any]]) -> Cases:
    """Cases from (variable, its encoder, its cells)."""
    # One allocation is large enough for NumPy to ask for huge pages.
    block = np.empty((len(sources), rows), np.int32)
    columns = []
    for (variable, encoder, cells), codes in zip(sources, block, strict=True):
        columns.append(Column(variable, codes, encoder.encode(cells, codes)))
    return Cases(rows, columns)


def encode_frame(frame: Frame, states: Mapping[str, Sequence[str]], keep: Names = ()) -> Cases:
    """`states` maps each variable's name to its states, and a column's `variable` is a position in it."""
    positions = match_columns(frame.names, states, [*to_names(keep), *frame.keep] if frame.names else ())
    sources = [
        (variable, Encoder(name, states[name]), frame.cells(positions[name]))
        for variable, name in enumerate(states)
        if name in positions
    ]
    return encode_columns(frame.rows, sources)
