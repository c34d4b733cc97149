"""The sheet of each result that has a row for every case, sample or step."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from .answers import answer_notes
from .sheet import ROWS_SHOWN, Row, Sheet
from .units import probability_text

if TYPE_CHECKING:
    from typing import TypeAlias

    from ..batch import BatchPosterior
    from ..dynamic.results import Beliefs, Path
    from ..sampling import Samples

    Column: TypeAlias = tuple[str, Iterable[str]]

_COLUMNS_SHOWN = 12


def _sheet(index: str, length: int, columns: Iterable[Column], width: int, notes: Sequence[str]) -> Sheet:
    shown = [(index, map(str, range(length))), *islice(columns, _COLUMNS_SHOWN)]
    if width > _COLUMNS_SHOWN:
        notes = [f"... and {width - _COLUMNS_SHOWN:,} more columns", *notes]
    rows = zip(*(cells for _, cells in shown), strict=False)
    return Sheet([name for name, _ in shown], map(Row, rows), length, notes)


def _marginals(result: BatchPosterior | Beliefs, index: str, length: int, notes: Sequence[str]) -> Sheet:
    labels = result.states
    columns = (
        (f"{variable}={state}", map(probability_text, values))
        for variable, states in labels.items()
        for state, values in zip(states, result[variable].T, strict=True)
    )
    return _sheet(index, length, columns, sum(map(len, labels.values())), notes)


def _states(result: Samples | Path) -> Iterator[Column]:
    for (variable, states), codes in zip(result._labels.states.items(), result.codes.T, strict=True):
        yield variable, [states[code] if code >= 0 else "" for code in codes[:ROWS_SHOWN]]


def batch_sheet(batch: BatchPosterior) -> Sheet:
    return _marginals(batch, "row", batch.rows, [f"exact; impossible rows: {batch.impossible.sum():,}"])


def beliefs_sheet(beliefs: Beliefs) -> Sheet:
    return _marginals(beliefs, "step", beliefs.steps, answer_notes(beliefs))


def path_sheet(path: Path) -> Sheet:
    notes = [f"ln P(states, e) = {path.log_probability:.6f}"]
    return _sheet("step", path.steps, _states(path), len(path.variables), notes)


def samples_sheet(samples: Samples) -> Sheet:
    notes = [] if samples.log_weights is None else ["each sample counts by its weight; see log_weights"]
    return _sheet("sample", len(samples), _states(samples), len(samples.variables), notes)
