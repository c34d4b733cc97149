"""`sepset filter`."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

import click
import numpy as np

from .. import plot
from ..errors import QueryError
from ..method import Method
from .exits import say
from .inputs import Source, check_output, existing, network_argument
from .methods import DYNAMIC_METHODS, method_options, number
from .output import answer_json, json_option, print_json, progress_bar
from .tables import destination, reading_options, writing_options
from .wording import naming


@click.command("filter")
@network_argument
@click.argument("observations")
@click.option(
    "-t", "--target", "targets", multiple=True, metavar="VAR", help="Repeat for more. Default: all."
)
@click.option("--smooth", is_flag=True, help="Use the later observations too.")
@click.option("--predict", type=number, metavar="N", help="Give the N steps after the last observation.")
@click.option("--viterbi", is_flag=True, help="Give the most probable path.")
@click.option("--by", metavar="COLUMN", help="The column that tells several sequences apart.")
@click.option("--plot", "picture", metavar="FILE", help="Also draw the beliefs, as .svg, .png or .pdf.")
@json_option
@writing_options
@reading_options
@method_options(DYNAMIC_METHODS)
def command(
    source: Source,
    observations: str,
    targets: tuple[str, ...],
    smooth: bool,
    predict: int | None,
    viterbi: bool,
    by: str | None,
    picture: str | None,
    as_json: bool,
    out: str | None,
    out_format: str | None,
    reading: dict[str, Any],
    method: Method,
    threads: int | None,
) -> None:
    """Follow a dynamic network through time.

    OBSERVATIONS is a CSV, TSV or Parquet file with a row for each step; an empty cell is unobserved.
    The output has the same columns, then VAR=STATE for each state of each target.

    \b
      sepset filter umbrella days.csv -t rain --smooth -o rain.csv
      sepset filter plant.xdsl log.csv --by machine --method boyen-koller
    """
    from ..tables import read_cases, write_table

    if smooth + viterbi + (predict is not None) > 1:
        raise click.UsageError("choose one of --smooth, --predict and --viterbi")
    if viterbi and (targets or picture):
        raise click.UsageError("--viterbi gives a path of all variables, so it takes no --target or --plot")
    if picture and by:
        raise click.UsageError("--plot draws one sequence, so it takes no --by")
    if as_json and (out or out_format):
        raise click.UsageError("--json goes to stdout, so it takes no --out or --out-format")
    if picture and picture == out:
        raise click.UsageError("--plot and --out name the same file")
    model = source.dynamic()
    observations = existing(observations)
    check_output(out)
    if picture:
        check_output(picture)
        plot.Chart.format_of(picture)
    if by is not None and by not in model:
        reading["keep"] += (by,)
    cases = read_cases(observations, model, **reading)

    call = "viterbi" if viterbi else "smooth" if smooth else "filter" if predict is None else "predict"
    asked = {"targets": targets or None, "steps": predict, "by": by, "method": method, "threads": threads}
    with naming(steps="--predict"), progress_bar("Filtering") as progress:
        result = getattr(model, call if by is None else f"{call}_batch")(
            cases, progress=progress, **{name: value for name, value in asked.items() if value is not None}
        )
    if picture:
        plot.beliefs(result).save(picture)
    if as_json:
        print_json(_json(result) if by is None else _sequences_json(result))
    elif predict is not None:
        write_table(destination(out, out_format), result.to_frame("pyarrow"), out_format)
    else:
        table = _beside(cases, result, by, replaced=model if viterbi else ())
        write_table(destination(out, out_format), table, out_format)
    if by is not None and result.impossible.any():
        say(f"{result.impossible.sum():,} of {len(result):,} sequences are impossible and have no result")


def _beside(cases: Any, result: Any, by: str | None, replaced: Container[str]) -> Any:
    """The columns of the observations, less those `replaced`, and then the result's."""
    added = (result if by is None else result.whole).to_frame("pyarrow")
    if by is not None:
        # The result holds one sequence after another; put its rows back where the observations had them.
        places = {key: place for place, key in enumerate(result)}
        grouped = np.argsort([places[key] for key in cases[by].to_pylist()], kind="stable")
        added = added.take(np.argsort(grouped))
    table = cases.select([i for i, name in enumerate(cases.column_names) if name not in replaced])
    for name, column in zip(added.column_names, added.columns, strict=True):
        if name in table.column_names:
            raise QueryError(f"the input already has a column {name!r}, which the results need; rename it")
        table = table.append_column(name, column)
    return table


def _json(result: Any) -> dict[str, Any]:
    if hasattr(result, "log_probability"):
        return {"states": result.states, "log_probability": result.log_probability}
    marginals = {
        name: dict(zip(states, result[name].T.tolist(), strict=True))
        for name, states in result._labels.states.items()
    }
    return {"marginals": marginals, **answer_json(result)}


def _sequences_json(results: Any) -> dict[str, Any]:
    outcomes = zip(results, results.impossible, strict=True)
    return {
        "sequences": {str(key): None if impossible else _json(results[key]) for key, impossible in outcomes}
    }
