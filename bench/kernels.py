"""How far the main kernels are from one core's arithmetic peak and memory bandwidth."""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import harness
import numpy as np
from dynamic import hidden_markov, observe

import sepset as ss

NETWORKS = ["insurance", "andes", "pigs", "pathfinder", "diabetes", "link", "munin1"]
GENERATOR = np.random.default_rng(0)


def exact_calls():
    """Each item, here and below, is a name, a count of multiply-adds, and a whole call on one thread."""
    for name in harness.chosen(NETWORKS):
        net = harness.load(name)
        (evidence,) = harness.fresh_evidence(net, "leaves", 1)
        operations = net.plan(evidence=evidence).operations
        yield f"{name}, every leaf observed", operations, partial(net.query, evidence=evidence, threads=1)


def dense_calls():
    def rows(*shape):
        return GENERATOR.dirichlet(np.ones(shape[-1]), shape[:-1])

    states, steps = 64, 20_000
    dbn = hidden_markov(rows(states), rows(states, states), rows(states, 8))
    call = partial(dbn.filter, observe(dbn, steps, ["y"]), [], threads=1)
    yield f"filtering {states} hidden states", states**2 * steps, call
    states = 1500
    chain = ss.MarkovChain(range(states), rows(states, states))
    yield f"stationary of {states:,} states", states**3 / 3, partial(chain.stationary, threads=1)


def arithmetic_peak():
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("peak.cpp"), Path(folder, "peak")
        subprocess.run(
            [os.environ.get("CXX", "c++"), "-O3", "-march=native", source, "-o", program], check=True
        )
        return float(subprocess.check_output(program))


def main():
    peak = arithmetic_peak()
    source, target = np.ones(1 << 25), np.ones(1 << 25)
    streamed = len(source) / harness.median_time(lambda: np.multiply(source, source, out=target))
    billions = "{:.1f} billion a second".format
    harness.report("Multiply-adds in registers, one core", peak / 1e9, show=billions)
    harness.report("Doubles read from and written to main memory, one core", streamed / 1e9, show=billions)

    columns = "call".ljust(32), "multiply-adds a ns", "of the peak", "against streaming"
    table = harness.Table("Whole calls on one thread, planning included", *columns)
    for name, operations, call in (*exact_calls(), *dense_calls()):
        rate = operations / harness.median_time(call)
        table.row(name, rate / 1e9, f"{rate / peak:.0%}", harness.times(rate / streamed))

    for name in harness.chosen(["alarm"]):
        net, draws = harness.load(name), 4_000_000
        drawing = harness.median_time(partial(net.sample, draws, threads=1))
        filling = harness.median_time(partial(np.ones, (draws, len(net)), np.uint8))
        harness.report("Forward sampling against filling a new array of its size, time", drawing / filling)


if __name__ == "__main__":
    main()
