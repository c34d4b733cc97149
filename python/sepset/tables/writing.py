"""Writing tables as CSV, TSV or Parquet, a batch at a time."""

import contextlib
import csv
import gzip
import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, starmap
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..arrow import text_array
from ..batch.buffers import holds_any, is_text
from ..cluster import ordered_map
from ..errors import QueryError
from ..files import Path, atomic_write
from ..settings import thread_count
from .kinds import kind_of

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_PLAIN_NUMBER = r"^ *[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)? *$"
_CELLS_PER_WRITE = 1 << 21
_MOST_THREADS = 4


def write_table(
    out: Path | BinaryIO, tables: Any, format: str | None = None, *, threads: int | None = None
) -> int:
    """Write an Arrow table, or an iterable of Arrow tables or batches with one schema. Returns the row count.

    `out` is a path, which is replaced only once all is written, or a binary stream. The extension or `format`
    chooses csv, tsv or parquet. In CSV and TSV, text that a spreadsheet would run gets a leading apostrophe.
    """
    is_path = isinstance(out, str | os.PathLike)
    kind = kind_of(os.fspath(out) if isinstance(out, str | os.PathLike) else "", format)
    parts = iter([tables] if isinstance(tables, pa.Table | pa.RecordBatch) else tables)
    with contextlib.ExitStack() as resources:
        file: Any = resources.enter_context(atomic_write(out)) if is_path else out  # type: ignore[arg-type]
        if kind.gzipped:
            if kind.format == "parquet":
                raise QueryError("Parquet is compressed already; leave out the .gz")
            file = resources.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        if (first := next(parts, None)) is None:
            raise QueryError("there is no table to write")
        schema, batches = first.schema, _batches(chain([first], parts))
        if kind.format == "parquet":
            return _write_parquet(file, schema, batches)
        threads = min(thread_count(threads) or pa.cpu_count(), _MOST_THREADS)
        return _write_text(file, schema, batches, kind.delimiter, threads)


def _batches(parts: Iterable[Any]) -> Iterator[Any]:
    for part in parts:
        table = part if isinstance(part, pa.Table) else pa.Table.from_batches([part])
        yield from table.to_batches(_CELLS_PER_WRITE // max(table.num_columns, 1) + 1)


def _write_parquet(file: BinaryIO, schema: Any, batches: Iterable[Any]) -> int:
    import pyarrow.parquet

    if repeated := [name for name, count in Counter(schema.names).items() if count > 1]:
        raise QueryError(f"Parquet cannot hold two columns named {repeated[0]!r}; rename one")
    rows = 0
    # Probabilities seldom repeat, so a dictionary of them only costs time.
    repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=repetitive) as writer:
        for batch in batches:
            writer.write_batch(batch)
            rows += len(batch)
    return rows


def _write_text(file: BinaryIO, schema: Any, batches: Iterable[Any], delimiter: str, threads: int) -> int:
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter).writerow(_guard(text_array(schema.names)).to_pylist())
    _write_all(file, header.getvalue().removesuffix("\r\n").encode() + b"\n")
    tasks, rows = ((batch, delimiter) for batch in batches), 0
    # Turning numbers into text is the slowest step, so it runs while the next batches are made.
    with ThreadPoolExecutor(threads) as pool:
        texts = (
            starmap(_to_text, tasks)
            if threads == 1
            else ordered_map(pool, _to_text, tasks, in_flight=threads + 1)
        )
        for count, text in texts:
            _write_all(file, text)
            rows += count
    return rows


def _to_text(batch: Any, delimiter: str) -> tuple[int, Any]:
    names = batch.schema.names
    columns = list(map(_printable, names, batch.columns))
    # Arrow quotes all text or none. Any of the delimiters would split a cell in some spreadsheet.
    quoted = any(holds_any(column, b'"\r\n,;\t') for column in columns if is_text(column))
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=delimiter, quoting_style="needed" if quoted else "none"
    )
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.RecordBatch.from_arrays(columns, names), text, options)
    return len(batch), text.getvalue()


def _write_all(file: BinaryIO, data: Any) -> None:
    """An unbuffered stream may take only a part at a time."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]


def _printable(name: str, column: Any) -> Any:
    """The column as numbers, or as guarded text."""
    if pa.types.is_dictionary(column.type):
        return _printable(name, column.dictionary).take(column.indices)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    try:
        return _guard(column if is_text(column) else column.cast(pa.string()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise QueryError(
            f"CSV and TSV cannot hold the column {name!r} ({column.type}); write Parquet"
        ) from None


def _guard(texts: Any) -> Any:
    if not holds_any(texts, b"=+-@\t\r"):
        return texts
    runs = pc.match_substring_regex(texts, _FORMULA)
    if not runs.true_count:
        return texts
    runs = pc.and_not(runs, pc.match_substring_regex(texts, _PLAIN_NUMBER))
    return pc.if_else(runs, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
