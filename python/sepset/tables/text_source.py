"""The rows of a CSV or TSV file, a batch at a time, with every cell as text."""

import codecs
import contextlib
import csv
import gzip
import os
import shutil
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..batch.buffers import holds_any
from ..errors import ParseError, QueryError
from ..files import scratch_file
from .kinds import Kind
from .layout import DELIMITERS, HEAD_CHARACTERS, Record, Vocabulary, find_layout, read_records

LONGEST_ROW = 1 << 20
_BYTES_PER_COLUMN = 1 << 14
_LARGEST_BLOCK = 1 << 24


class TextSource:
    """Arrow parses the rows. It does not count lines, so an error reads the file again to name its line."""

    def __init__(
        self,
        name: str,
        kind: Kind,
        encoding: str,
        delimiter: str | None,
        vocabulary: Vocabulary,
        series: bool,
        resources: contextlib.ExitStack,
    ) -> None:
        if delimiter is not None and delimiter not in set(map(chr, range(32, 127))) - {'"'} | {"\t"}:
            raise QueryError(f"delimiter must be one ASCII character such as ';', not {delimiter!r}")
        try:
            is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
            "a".encode(encoding)
        except (LookupError, TypeError):
            raise QueryError(f"{encoding!r} is no text encoding; try 'cp1252' or 'utf-16'") from None
        self.name = self._path = name
        self._encoding, self._series, self._resources = encoding, series, resources
        self._saw_empty_row = False
        if kind.gzipped or not is_utf8 or not os.path.isfile(name):
            self._copy_as_utf8(gzip.open if kind.gzipped else open)
        with self._text() as text:
            head = text.read(HEAD_CHARACTERS)
        if "\0" in head[:4]:
            raise self._not_text()
        self._layout = find_layout(
            name, head, delimiter or kind.delimiter + DELIMITERS.replace(kind.delimiter, ""), vocabulary
        )
        self._shown = [i for i in range(len(self._layout.names)) if i not in self._layout.filler]
        self.schema = pa.schema([(self._layout.names[i], pa.string()) for i in self._shown])

    def batches(self) -> Iterator[tuple[Any, float]]:
        """Each batch without its empty rows, and the fraction of the file read with it."""
        quotes_checked = False
        for batch, fraction in self._parse() if self._layout.has_rows else ():
            # Arrow lets an unclosed quote swallow the rows below it.
            if not quotes_checked and any(holds_any(column, b"\r\n") for column in batch.columns):
                self._check_rows()
                quotes_checked = True
            if any(_is_blank(batch.column(i)).false_count for i in self._layout.filler):
                self._check_rows()
            batch = self._drop_empty_rows(batch)
            yield (
                pa.RecordBatch.from_arrays([batch.column(i) for i in self._shown], schema=self.schema),
                fraction,
            )
        if self._series and self._saw_empty_row:
            self._check_rows()

    def locate(self, row: int) -> str:
        rows = (record for record in self._records(strict=False) if not record.is_empty)
        found = next(islice(rows, row, None), None)
        return f"{self.name}, line {found.line}" if found else f"{self.name}, row {row}"

    def _parse(self) -> Iterator[tuple[Any, float]]:
        layout, path, skipped = self._layout, self._path, self._layout.lines_above
        if layout.spaced:
            # Arrow does not see a quote that follows a space.
            path, skipped = self._scratch(), 0
            with open(path, "w", encoding="utf-8", newline="") as copy:
                csv.writer(copy, delimiter=layout.delimiter).writerows(r.cells for r in self._records(True))
        names = list(map(str, range(len(layout.names))))
        block = min(max(LONGEST_ROW, _BYTES_PER_COLUMN * len(names)), _LARGEST_BLOCK)
        try:
            with pa.OSFile(os.fsencode(path)) as file:
                size = file.size()
                reader = pyarrow.csv.open_csv(
                    file,
                    pyarrow.csv.ReadOptions(
                        use_threads=False, block_size=block, skip_rows=skipped, column_names=names
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=layout.delimiter,
                        newlines_in_values=True,
                        ignore_empty_lines=False,
                        invalid_row_handler=self._on_uneven_row,
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.string()),
                        null_values=[""],
                        strings_can_be_null=True,
                    ),
                )
                for count, batch in enumerate(reader, 1):
                    yield batch, min(count * block / size, 1.0)
        except pa.ArrowInvalid as error:
            self._check_rows()
            reason = (
                f"the table cannot be read (a row may have up to {LONGEST_ROW} bytes): {str(error)[:200]}"
            )
            raise ParseError(self.name, 0, reason) from None

    def _on_uneven_row(self, row: Any) -> str:
        self._saw_empty_row = True
        return "error" if row.text.replace(self._layout.delimiter, "").replace('""', "").strip() else "skip"

    def _drop_empty_rows(self, batch: Any) -> Any:
        empty = _is_blank(batch.column(0))
        for column in batch.columns[1:]:
            if not empty.true_count:
                return batch
            empty = pc.and_(empty, _is_blank(column))
        if not empty.true_count:
            return batch
        self._saw_empty_row = True
        return batch.filter(pc.invert(empty))

    def _check_rows(self) -> None:
        """Read the rows again, and refuse the first that is malformed."""
        width, empty_line = len(self._layout.names), 0
        for record in self._records(strict=True):
            if record.is_empty:
                empty_line = empty_line or record.line
            elif self._series and empty_line:
                raise ParseError(
                    self.name,
                    empty_line,
                    "this empty row could be a step with nothing observed, or filler; "
                    "write NA in one of its cells for a step, or delete the row",
                )
            elif len(record.cells) != width:
                raise ParseError(
                    self.name,
                    record.line,
                    f"this row has {len(record.cells)} cells where the header has {width}; give each column "
                    f"a cell, even an empty one, and quote text that holds {self._layout.delimiter!r}",
                )
            for column in self._layout.filler if not record.is_empty else ():
                if record.cells[column].strip():
                    reason = f"column {column + 1} has a value here, but no name in the header"
                    raise ParseError(self.name, record.line, reason)

    def _records(self, strict: bool) -> Iterator[Record]:
        layout = self._layout
        with self._text() as text:
            yield from read_records(
                text,
                layout.delimiter,
                layout.spaced,
                lines_above=layout.lines_above,
                strict_for=self.name if strict else None,
            )

    @contextlib.contextmanager
    def _text(self) -> Iterator[TextIO]:
        try:
            with open(self._path, encoding="utf-8-sig", newline="") as text:
                yield text
        except UnicodeError:
            raise self._not_text() from None

    def _copy_as_utf8(self, opener: Any) -> None:
        self._path = self._scratch()
        try:
            with (
                opener(self.name, "rt", encoding=self._encoding, newline="") as text,
                open(self._path, "w", encoding="utf-8", newline="") as copy,
            ):
                shutil.copyfileobj(text, copy)
        except UnicodeError:
            raise self._not_text() from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ParseError(self.name, 0, f"the gzip data is damaged: {error}") from None

    def _scratch(self) -> str:
        return self._resources.enter_context(scratch_file())

    def _not_text(self) -> ParseError:
        reason = f"this is not {self._encoding} text; give its `encoding`, such as 'cp1252' or 'utf-16'"
        return ParseError(self.name, 0, reason)


def _is_blank(texts: Any) -> Any:
    if not holds_any(texts, b" \t\r\n\xc2\xe2\xe3"):  # the last three start the spaces beyond ASCII
        return texts.is_null()
    return pc.or_kleene(texts.is_null(), pc.utf8_is_space(texts))
