"""`sepset sample`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
import numpy as np

from ..method import Method, Progress
from ..settings import whole_number
from .findings import evidence_options, read_findings
from .inputs import Source, check_output, network_argument
from .methods import SAMPLERS, method_options, number
from .output import progress_bar
from .tables import destination, writing_options

# Values drawn at a time. Each part pays again for a plan or a burn-in, so parts are large.
_CELLS_PER_PART = 1 << 26
_CELLS_PER_WRITE = 1 << 22


@click.command("sample")
@network_argument
@click.option("-n", "count", type=number, default="10", metavar="N", help="How many to draw. Default: 10.")
@evidence_options
@click.option("--seed", type=number, metavar="N", help="Makes the draws repeatable.")
@writing_options
@method_options(["exact", *SAMPLERS], without=("samples", "seconds", "tolerance", "seed"))
def command(
    source: Source,
    count: int,
    findings: tuple[str, ...],
    evidence_file: str | None,
    seed: int | None,
    out: str | None,
    out_format: str | None,
    method: Method,
    threads: int | None,
) -> None:
    """Draw cases from the network, given the evidence.

    The draws are exact unless --method names a sampler. Weighted samples get a last column, log_weight.

    \b
      sepset sample asia -n 1e6 --seed 0 -o cases.parquet
      sepset sample asia -n 5 -e xray=yes
    """
    from ..tables import write_table

    network = source.static()
    evidence = read_findings(network, findings, evidence_file)
    check_output(out)
    target = destination(out, out_format)
    draw = partial(network.sample, evidence=evidence, method=method, threads=threads)
    total, most = whole_number("n", count, least=0), _CELLS_PER_PART // (len(network) + 8) + 1
    with progress_bar("Sampling", beside_stdout=out is None) as progress:
        write_table(target, _tables(draw, total, most, seed, progress), out_format)


def _tables(
    draw: Callable[..., Any], total: int, most: int, seed: int | None, progress: Progress | None
) -> Iterator[Any]:
    """`total` draws, `most` at a time. The first part has the seed itself, and the others derive theirs."""
    # The parts are even, because a sampler refuses a handful of draws that all have no weight.
    parts = (total - 1) // most + 1 or 1
    for part in range(parts):
        first = total * part // parts
        count = total * (part + 1) // parts - first

        def report(fraction: float, first: int = first, count: int = count) -> None:
            if progress:
                progress((first + fraction * count) / max(total, 1))

        own = seed
        if first and seed is not None:
            own = int(np.random.SeedSequence([int(seed), first]).generate_state(1, np.uint64)[0])
        # Drawing and writing each count as half of the work.
        table = draw(count, seed=own, progress=lambda fraction: report(fraction / 2)).to_arrow()
        step = _CELLS_PER_WRITE // max(table.num_columns, 1) + 1
        for start in range(0, count or 1, step):
            report((1 + start / max(count, 1)) / 2)
            yield table.slice(start, step)
