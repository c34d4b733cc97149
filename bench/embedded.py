"""The same calls from C++ and from Python. SEPSET_LIBRARY names a libsepset.a from a Release build."""

import os
import subprocess
import tempfile
from pathlib import Path

import harness
import pyarrow as pa

import sepset as ss

HERE = Path(__file__).parent
ROWS, STEPS = 1000, 100_000


def first_state_throughout(model, variable, rows):
    return pa.table({variable: pa.repeat(model.states(variable)[0], rows).dictionary_encode()})


def python_calls(path):
    """Each takes one case of evidence, as in embedded.cpp."""
    net, model = ss.load(path), ss.example("umbrella")
    one, two = net.variables[:1], net.variables[:2]
    frame = first_state_throughout(net, net.variables[-1], ROWS)
    days = first_state_throughout(model, "umbrella", STEPS)
    weighting, importance, gibbs, loopy = (
        ss.LikelihoodWeighting(samples=100_000),
        ss.Importance(samples=10_000),
        ss.Gibbs(samples=10_000),
        ss.LoopyBP(),
    )
    return {
        "load": lambda _: ss.load(path),
        "query, all": lambda seen: net.query(None, seen),
        "query, one": lambda seen: net.query(one, seen),
        "joint": lambda seen: net.joint(two, seen),
        "probability": net.probability,
        "mpe": net.mpe,
        "marginal_map": lambda seen: net.marginal_map(two, seen),
        "plan": lambda seen: net.plan(None, seen),
        "triangulate": lambda _: net.triangulate(),
        "query_batch": lambda _: net.query_batch(frame, one),
        "sample": lambda seen: net.sample(ROWS, seen),
        "LikelihoodWeighting": lambda _: net.query(method=weighting),
        "Importance": lambda seen: net.query(None, seen, method=importance),
        "Gibbs": lambda seen: net.query(None, seen, method=gibbs),
        "LoopyBP": lambda seen: net.query(None, seen, method=loopy),
        "filter": lambda _: model.filter(days),
        "smooth": lambda _: model.smooth(days),
        "viterbi": lambda _: model.viterbi(days),
    }


def compare(program, name):
    net, path = harness.load(name), harness.unzipped(name)
    cases = harness.fresh_evidence(net, "scatter", 101)
    ids = {variable: i for i, variable in enumerate(net.variables)}
    lines = "".join(
        " ".join(f"{ids[v]} {net.states(v).index(s)}" for v, s in case.items()) + "\n" for case in cases
    )
    printed = subprocess.check_output([program, path], input=lines, text=True)
    calls = python_calls(path)
    table = harness.Table(f"{name}, 20% observed", "call".ljust(19), "C++", "Python", "Python / C++")
    for seconds, call in (line.split(maxsplit=1) for line in printed.splitlines()):
        cpp, python = float(seconds), harness.median_over(calls[call], cases, seconds=0.3)
        table.row(call, harness.duration(cpp), harness.duration(python), harness.times(python / cpp))


def main():
    if not (library := os.environ.get("SEPSET_LIBRARY")):
        return harness.skip("C++ against Python", "set SEPSET_LIBRARY to the libsepset.a of a Release build")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "embedded")
        flags = ["-O2", "-std=c++17", "-pthread", "-I", HERE.parent / "cpp" / "include", "-o", program]
        subprocess.run([os.environ.get("CXX", "c++"), *flags, HERE / "embedded.cpp", library], check=True)
        for name in harness.chosen(["alarm", "munin2"]):
            compare(program, name)


if __name__ == "__main__":
    main()
