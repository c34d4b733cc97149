"""The first query after loading, and the other exact calls that pyAgrum has, with 20% observed."""

import contextlib

import harness
import numpy as np

import sepset as ss

NETWORKS = ["alarm", "hailfinder", "andes", "pigs", "pathfinder", "munin2"]


def engine_for(gum, model, evidence, targets=()):
    engine = gum.LazyPropagation(model)
    engine.setEvidence(evidence)
    if len(targets) == 1:
        engine.setTargets(set(targets))
    elif targets:
        engine.addJointTarget(set(targets))
    return engine


def with_plain_states(net):
    return ss.Network(
        ss.Node(v, [f"s{i}" for i in range(len(net.states(v)))], net.table(v), net.parents(v))
        for v in net.variables
    )


def first_queries(gum):
    table = harness.Table("Load and first query", "network", "sepset", "pyAgrum", "ratio")
    ratios = []
    for name in harness.chosen(harness.NETWORKS):
        path = str(harness.unzipped(name))
        # pyAgrum cannot read the state names of child, so both read a copy with plain ones.
        if name == "child":
            with_plain_states(harness.load(name)).save(path := path.replace("child.bif", "plain-child.bif"))
        (evidence,) = harness.fresh_evidence(ss.load(path), "scatter", 1)

        def theirs(path=path, evidence=evidence):
            model = gum.loadBN(path)
            engine = engine_for(gum, model, evidence)
            return [engine.posterior(node) for node in model.nodes()]

        ours = harness.median_time(
            lambda path=path, evidence=evidence: ss.load(path).query(evidence=evidence)
        )
        peer = harness.median_time(theirs, repeats=5, seconds=1)
        ratios.append(peer / ours)
        table.row(name, harness.duration(ours), harness.duration(peer), harness.times(ratios[-1]))
    if ratios:
        harness.report("Load and first query against pyAgrum, worst", min(ratios), at_least=5)


def other_calls(gum):
    def their_mpe(model, evidence, _):
        # It fails on some evidence; the time up to the failure then counts in its favour.
        with contextlib.suppress(gum.GumException):
            engine_for(gum, model, evidence).mpe()

    calls = {
        "one target": (
            lambda net, e, t: net.query(t[:1], e),
            lambda model, e, t: engine_for(gum, model, e, t[:1]).posterior(t[0]),
        ),
        "joint of two": (
            lambda net, e, t: net.joint(t, e),
            lambda model, e, t: engine_for(gum, model, e, t).jointPosterior(set(t)),
        ),
        "P(e)": (
            lambda net, e, t: net.query([], e),
            lambda model, e, t: engine_for(gum, model, e).evidenceProbability(),
        ),
        "mpe": (lambda net, e, t: net.mpe(e), their_mpe),
    }
    table = harness.Table("Other exact calls, times faster than pyAgrum", "network", *calls)
    generator, everything = np.random.default_rng(), []
    for name in harness.chosen(NETWORKS):
        net = harness.load(name)
        model, ratios = harness.pyagrum_model(net), []
        for ours, theirs in calls.values():
            cases = [
                (e, generator.choice([v for v in net.variables if v not in e], 2, replace=False).tolist())
                for e in harness.fresh_evidence(net, "scatter", 11)
            ]
            peer = harness.median_over(lambda case, f=theirs, m=model: f(m, *case), cases, seconds=0.5)
            ratios.append(peer / harness.median_over(lambda case, f=ours, n=net: f(n, *case), cases))
        table.row(name, *map(harness.times, ratios))
        everything += ratios
    if everything:
        harness.report("Other exact calls against pyAgrum, worst", min(everything), at_least=2)


def main():
    if gum := harness.optional("pyagrum"):
        first_queries(gum)
        other_calls(gum)


if __name__ == "__main__":
    main()
