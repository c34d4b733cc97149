"""Loading, saving, building and reading models, small and large, beside pyAgrum, pgmpy and R bnlearn."""

import itertools
import logging
import pickle
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

import harness

import sepset as ss

NETWORKS = ["asia", "alarm", "andes", "mildew", "diabetes", "barley", "pathfinder", "munin"]
PEERS = ["pyAgrum", "pgmpy", "bnlearn"]
# Format: the extension that pyAgrum expects.
FORMATS = {"bif": "bif", "net": "net", "uai": "uai", "xmlbif": "bifxml", "xdsl": "xdsl"}
# Past this many table entries, pgmpy takes minutes over the formats that are not XML.
MOST_FOR_PGMPY = 1000
REPLACE = (
    "Replacing a file has no target: sepset waits until the new contents are on the disk, so that a "
    "power cut cannot lose both them and the old ones. The peers overwrite in place and do not wait."
)

BNLEARN = """
library(bnlearn)
files <- commandArgs(TRUE)
timed <- function(what, call) {
  count <- 0
  start <- Sys.time()
  while ((spent <- as.numeric(Sys.time() - start, units = "secs")) < 0.2) { call(); count <- count + 1 }
  cat(what, spent / count, "\\n")
}
fit <- read.bif(files[1])
timed("load bif", function() read.bif(files[1]))
timed("load net", function() read.net(files[2]))
timed("load dsc", function() read.dsc(files[3]))
timed("save bif", function() write.bif(tempfile(), fit))
timed("save net", function() write.net(tempfile(), fit))
"""
BNLEARN_DSC = "library(bnlearn); files <- commandArgs(TRUE); write.dsc(files[2], read.bif(files[1]))"


def plain_parts(network):
    """(name, states, table, parents) for each variable. pyAgrum refuses some of the real names of states."""
    return [
        (v, [f"s{i}" for i in range(len(network.states(v)))], network.table(v), network.parents(v))
        for v in network.variables
    ]


def build(parts):
    return ss.Network([ss.Node(*part) for part in parts], "plain")


def build_pyagrum(pyagrum, parts):
    model = pyagrum.BayesNet("plain")
    for name, states, _, _ in parts:
        model.add(pyagrum.LabelizedVariable(name, name, states))
    model.beginTopologyTransformation()
    for name, _, _, parents in parts:
        for parent in reversed(parents):
            model.addArc(parent, name)
    model.endTopologyTransformation()
    for name, _, table, _ in parts:
        model.cpt(name).fillWith(table)
    return model


def build_pgmpy(parts):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork([(parent, part[0]) for part in parts for parent in part[3]])
    model.add_nodes_from(part[0] for part in parts)
    states_of = {name: states for name, states, _, _ in parts}
    for name, states, table, parents in parts:
        columns, labels = table.reshape(-1, len(states)).T, {v: states_of[v] for v in (name, *parents)}
        model.add_cpds(TabularCPD(name, len(states), columns, parents, table.shape[:-1], labels))
    return model


def model_calls(parts):
    """For each call: sepset's, pyAgrum's and pgmpy's."""
    pyagrum, pgmpy = harness.optional("pyagrum"), harness.optional("pgmpy")
    ours, names = build(parts), [part[0] for part in parts]
    gum, pgm = pyagrum and build_pyagrum(pyagrum, parts), pgmpy and build_pgmpy(parts)
    nested = [(name, states, table.tolist(), parents) for name, states, table, parents in parts]
    flat = [(name, states, table.ravel().tolist(), parents) for name, states, table, parents in parts]
    fixed = next(name for name, _, _, parents in parts if parents)

    def for_all(call):
        return lambda: [call(name) for name in names]

    return {
        "build": [lambda: build(parts), lambda: build_pyagrum(pyagrum, parts), lambda: build_pgmpy(parts)],
        "build from lists": [lambda: build(nested), lambda: build_pyagrum(pyagrum, flat)],
        "table": [
            for_all(ours.table),
            for_all(lambda name: gum.cpt(name).toarray()),
            for_all(lambda name: pgm.get_cpds(name).values.copy()),
        ],
        "markov_blanket": [
            for_all(ours.markov_blanket),
            for_all(lambda name: pyagrum.MarkovBlanket(gum, name).nodes()),
            for_all(lambda name: pgm.get_markov_blanket(name)),
        ],
        "mutilate": [
            lambda: ours.mutilate({fixed: "s0"}),
            lambda: pyagrum.mutilateBN(gum, {fixed: "s0"}),
            lambda: pgm.do([fixed]),
        ],
        "pickle": [lambda model=model: pickle.loads(pickle.dumps(model)) for model in (ours, gum, pgm)],
    }


def file_calls(network, format, path, small):
    """Likewise. "save" makes a new file each time, and "replace" writes over one."""
    pyagrum = harness.optional("pyagrum")
    pgmpy = (small or format in ("xmlbif", "xdsl")) and harness.optional("pgmpy.readwrite")
    gum, pgm = pyagrum and network.to_pyagrum(), pgmpy and network.to_pgmpy()
    fresh = (f"{path}.{number}.{FORMATS[format]}" for number in itertools.count())
    savers = [
        network.save,
        lambda target: pyagrum.saveBN(gum, target, allowModificationWhenSaving=True),
        lambda target: getattr(pgmpy, f"{format.upper()}Writer")(pgm).write(target),
    ]
    return {
        f"load {format}": [
            lambda: ss.load(path),
            lambda: pyagrum.loadBN(path),
            lambda: getattr(pgmpy, f"{format.upper()}Reader")(path).get_model(),
        ],
        f"save {format}": [lambda save=save: save(next(fresh)) for save in savers],
        f"replace {format}": [partial(save, next(fresh)) for save in savers],
    }


def seconds(call):
    return harness.median_time(call, repeats=harness.scaled(201, 21), seconds=harness.scaled(0.3, 0.05))


def peer_seconds(call):
    """None if the peer is missing, or cannot do this."""
    try:
        return call and seconds(call)
    except Exception:
        return None


def measure(name, folder):
    """For each call, the times of sepset and of each of PEERS."""
    parts = plain_parts(harness.load(name))
    network, small = build(parts), sum(part[2].size for part in parts) <= MOST_FOR_PGMPY
    paths = {
        format: str(Path(folder, f"{name}.{FORMATS.get(format, format)}")) for format in [*FORMATS, "json"]
    }
    calls = model_calls(parts)
    for format, path in paths.items():
        network.save(path)
        calls |= file_calls(network, format, path, small) if format in FORMATS else {}
    calls["load json"] = [partial(ss.load, paths["json"])]
    in_r = {}
    if small and harness.find_rscript():
        harness.run_r(BNLEARN_DSC, paths["bif"], dsc := Path(folder, f"{name}.dsc"))
        calls["load dsc"] = [partial(ss.load, dsc)]
        lines = harness.run_r(BNLEARN, paths["bif"], paths["net"], dsc).splitlines()
        in_r = {call: float(time) for call, time in (line.rsplit(maxsplit=1) for line in lines)}
    for call, (ours, *peers) in calls.items():
        yield call, [seconds(ours), *map(peer_seconds, [*peers, None, None][:2]), in_r.get(call)]


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    table = harness.Table("Models and their files", "network", "call".ljust(16), "sepset", *PEERS, "ratio")
    ratios = defaultdict(list)
    for name in harness.chosen(NETWORKS)[: harness.scaled(None, 2)]:
        with tempfile.TemporaryDirectory() as folder:
            for call, (ours, *peers) in measure(name, folder):
                ratio = min(filter(None, peers)) / ours if any(peers) else None
                timings = [timing and harness.duration(timing) for timing in (ours, *peers)]
                table.row(name, call, *timings, ratio and harness.times(ratio))
                ratios[call] += [ratio] if ratio else []
    print()
    for call, found in ratios.items():
        if found:
            target = None if call.startswith("replace") else 2
            harness.report(f"{call} against the fastest peer, worst", min(found), at_least=target)
    print(f"\n{REPLACE}")


if __name__ == "__main__":
    main()
