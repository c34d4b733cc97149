"""Scoring a file of cases into another file, in memory that does not grow with the rows."""

from __future__ import annotations

import contextlib
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa

from ..arrow import number_array
from ..batch.columns import Cases
from ..batch.posterior import result_names
from ..batch.query import BatchQuery
from ..errors import QueryError
from ..exact import DEFAULT_EXACT, Exact
from ..files import Path, same_file
from ..method import Progress, make_control
from ..names import Names
from ..network import Network
from .cases import CaseFile, Piece
from .writing import write_table

if TYPE_CHECKING:
    from concurrent.futures import Executor

_PIECES_IN_FLIGHT = 16


@dataclass(frozen=True)
class Scored:
    """How many rows were written, and how many of them had impossible evidence."""

    rows: int
    impossible: int


def score_file(
    network: Network,
    cases: Path,
    out: Path | BinaryIO,
    targets: Names | None = None,
    *,
    keep: Names = (),
    missing: Names = (),
    encoding: str = "utf-8",
    delimiter: str | None = None,
    format: str | None = None,
    out_format: str | None = None,
    method: Exact = DEFAULT_EXACT,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Scored:
    """Write the columns of `cases`, then "VARIABLE=STATE" for each state of each target, then "log_evidence".

    `cases` is read as by `read_cases`. `out` is a path, which a failure leaves as it was, or a binary stream.
    An impossible row has NaN for its probabilities and minus infinity for "log_evidence".
    """
    if not isinstance(network, Network):
        raise QueryError(
            f"score_file takes a Network, not {network!r}; a time series goes through read_cases"
        )
    query = BatchQuery(network, targets, method, make_control(threads, progress, executor))
    waiting: deque[Piece] = deque()
    impossible, fraction = 0, 0.0

    def parts() -> Iterator[Cases]:
        for piece in file.pieces(query.most_rows):
            waiting.append(piece)
            yield piece.cases

    def report(of_next_piece: float) -> None:
        if progress is not None:
            progress(fraction + of_next_piece * (waiting[0].fraction - fraction) if waiting else fraction)

    def scored() -> Iterator[Any]:
        nonlocal impossible, fraction
        for result in resources.enter_context(
            contextlib.closing(query.stream(parts(), report, _PIECES_IN_FLIGHT))
        ):
            batch, _, fraction = waiting.popleft()
            impossible += int(result.impossible.sum())
            yield pa.RecordBatch.from_arrays(
                [*batch.columns, *map(number_array, result._columns())], schema=schema
            )
            report(0)

    with contextlib.ExitStack() as resources:
        file = CaseFile(
            cases,
            network,
            resources,
            keep=keep,
            missing=missing,
            encoding=encoding,
            delimiter=delimiter,
            format=format,
        )
        if isinstance(out, str | os.PathLike) and same_file(cases, out):
            raise QueryError(f"{os.fspath(out)} is the input; write the results to another file")
        added = result_names(query.labels)
        if taken := set(added).intersection(file.schema.names):
            raise QueryError(
                f"the input already has a column {min(taken)!r}, which the results need; rename it"
            )
        schema = pa.schema([*file.schema, *(pa.field(name, pa.float64()) for name in added)])
        rows = write_table(out, scored(), out_format, threads=threads)
    return Scored(rows, impossible)
