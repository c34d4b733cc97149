"""The columns of a pandas, Polars or Arrow table, or of a list of dicts, in one form; and back."""

from __future__ import annotations

import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from ..errors import QueryError
from ..names import is_name, to_name

# The metadata of an Arrow field that is no evidence, whatever its name.
KEPT = {b"sepset": b"keep"}
_LIBRARIES = ("pandas", "polars", "pyarrow")
# Up to here, a column's cells are read faster one by one than through its buffers.
_FEW_ROWS = 32


class Frame(NamedTuple):
    """`cells(position)` is a list, a pandas Categorical or an Arrow array.

    `library` names the module that made the table, `index` is a pandas frame's, and `keep` lists the columns
    that the table itself marks as no evidence.
    """

    rows: int
    names: list[str]
    cells: Callable[[int], Any]
    library: str | None = None
    index: Any = None
    keep: tuple[str, ...] = ()


def read_frame(frame: Any) -> Frame:
    if isinstance(frame, (list, tuple)):
        return _from_records(frame)
    arrow = sys.modules.get("pyarrow")
    if arrow is not None and isinstance(frame, (arrow.Table, arrow.RecordBatch)):
        kept = tuple(field.name for field in frame.schema if field.metadata == KEPT)
        return Frame(frame.num_rows, frame.schema.names, frame.column, "pyarrow", keep=kept)
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame, pandas)
    if pandas is not None and isinstance(frame, pandas.Series):
        return _from_pandas(frame.to_frame(), pandas)
    import narwhals as nw

    table = nw.from_native(frame, pass_through=True, allow_series=True)
    if isinstance(table, nw.Series):
        table = table.to_frame()
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if isinstance(table, nw.DataFrame):
        return _from_table(table)
    if hasattr(frame, "__arrow_c_stream__"):
        import pyarrow as pa

        with contextlib.suppress(pa.ArrowInvalid):  # a lone column with no name
            return read_frame(pa.table(frame))
    elif isinstance(frame, Iterable) and not isinstance(frame, Mapping | str | bytes):
        return _from_records(list(frame))
    hint = ""
    if isinstance(frame, str | os.PathLike):
        hint = "; sepset.read_cases reads a file"
    elif isinstance(frame, Mapping):
        hint = "; put a lone row in a list, or a dict of columns in a DataFrame"
    raise QueryError(
        f"cases are a pandas, Polars or Arrow table or a list of dicts, not a {type(frame).__name__}{hint}"
    )


def write_frame(columns: dict[str, Any], library: str | None, usual: str | None, index: Any = None) -> Any:
    """A table of `library`, or else of the `usual` one, or else of the first that is installed."""
    library = library or (usual if usual in _LIBRARIES else next(filter(find_spec, _LIBRARIES)))
    if library not in _LIBRARIES:
        raise QueryError(f"library must be one of {', '.join(_LIBRARIES)}, not {library!r}")
    if library == "pyarrow":
        from ..arrow import to_table

        return to_table(columns)
    build = import_module(library).DataFrame
    return build(columns, index=index) if library == "pandas" else build(columns)


def pandas_list(values: Any) -> list[Any]:
    """A series or index of pandas as a list. Arrow lists its own strings five times as fast."""
    # A MultiIndex has no one array.
    array = values.array if getattr(values, "nlevels", 1) == 1 else values
    is_arrow_text = type(array).__name__ == "ArrowStringArray"
    listed: list[Any] = array.__arrow_array__().to_pylist() if is_arrow_text else values.tolist()
    return listed


def _label(key: object) -> str:
    return to_name(key) if type(key) is str or is_name(key) else str(key)


def _from_records(records: list[Any] | tuple[Any, ...]) -> Frame:
    rows = len(records)
    columns: defaultdict[Any, list[Any]] = defaultdict(lambda: [None] * rows)
    for row, record in enumerate(records):
        if not hasattr(record, "items"):
            raise QueryError(f"row {row} must be a dict from variable to state, not {record!r}")
        for key, cell in record.items():
            columns[key if type(key) is str else _label(key)][row] = cell
    return Frame(rows, list(columns), list(columns.values()).__getitem__)


def _from_pandas(frame: Any, pandas: Any) -> Frame:
    labels = frame.columns
    if not labels.is_unique:
        raise QueryError(f"the table repeats a column's name: {labels[labels.duplicated()][0]!r}")
    keys, rows = pandas_list(labels), len(frame)

    def cells(position: int) -> Any:
        series = frame[keys[position]]
        dtype = series.dtype
        if isinstance(dtype, pandas.CategoricalDtype):
            return series.array
        # Arrow has no type for sets, likelihoods or mixed values, and none for sparse columns.
        if rows <= _FEW_ROWS or series.dtype == object or isinstance(dtype, pandas.SparseDtype):
            return pandas_list(series)
        import pyarrow as pa

        # Arrow would hold periods and intervals as bare numbers, and refuses complex ones.
        is_plain = dtype.kind in "biuf" or pandas.api.types.is_string_dtype(dtype)
        return pa.array(series) if is_plain else series.tolist()

    return Frame(rows, list(map(_label, keys)), cells, "pandas", frame.index)


def _from_table(table: Any) -> Frame:
    keys = table.columns

    def cells(position: int) -> Any:
        column = table.get_column(keys[position])
        return column.to_list() if type(column.dtype).__name__ == "Object" else column.to_arrow()

    return Frame(len(table), list(map(_label, keys)), cells, table.implementation.value)
