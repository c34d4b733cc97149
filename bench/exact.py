"""Exact queries beside pyAgrum: all marginals, on evidence never seen before, model already loaded."""

import statistics
import time

import harness

KINDS = {"scatter": "a random 20% observed", "leaves": "every leaf observed"}


def median_seconds(query, cases, allowance):
    """The median over the cases that fit in about `allowance` seconds, and how many those are.

    Cases differ a thousandfold in cost, so a median of fewer than nine is taken only of very slow ones.
    """
    times = []
    for case in cases:
        start = time.perf_counter()
        query(case)
        times.append(time.perf_counter() - start)
        if sum(times) > allowance * (1 if len(times) >= 9 else 20):
            break
    return statistics.median(times), len(times)


def pyagrum_query(model, engine):
    """A new engine for each query, or one reused: which is faster depends on the network."""
    kept = []

    def query(evidence, reuse):
        if not (reuse and kept):
            kept[:] = [engine(model)]
        kept[0].setEvidence(evidence)
        kept[0].makeInference()
        return [kept[0].posterior(node) for node in model.nodes()]

    return query


def pyagrum_seconds(gum, model, cases, allowance):
    """The best median over pyAgrum's two engines, each fresh and reused, and how many cases it covers."""
    results = []
    for engine in (gum.LazyPropagation, gum.ShaferShenoyInference):
        for reuse in (False, True):
            query = pyagrum_query(model, engine)
            results.append(median_seconds(lambda case, q=query, r=reuse: q(case, r), cases, allowance))
            if results[-1][0] > 4 * allowance:
                break
    return min(results)


def main():
    gum = harness.optional("pyagrum")
    allowance = harness.scaled(1.0, 0.15)
    series = {}
    for kind, title in KINDS.items():
        table = harness.Table(
            f"All marginals, {title}", "network", "sepset", "pyAgrum", "ratio", "mpe / marginals"
        )
        ratios, seconds, explanations = series.setdefault(title, {}), {}, []
        for name in harness.chosen([*harness.EXACT_NETWORKS, *(["link"] if kind == "leaves" else [])]):
            net = harness.load(name)
            cases = harness.fresh_evidence(net, kind, harness.scaled(41, 15))
            theirs = None
            # pyAgrum's junction tree for link has over a billion entries.
            if gum and name != "link":
                theirs, used = pyagrum_seconds(gum, harness.pyagrum_model(net), cases, allowance)
                cases = cases[:used]
            seconds[name], _ = median_seconds(lambda case, net=net: net.query(evidence=case), cases, 10)
            explanations.append(median_seconds(net.mpe, cases, 10)[0] / seconds[name])
            peer = ["", ""]
            if theirs:
                ratios[name] = theirs / seconds[name]
                peer = [harness.duration(theirs), harness.times(ratios[name])]
            table.row(name, harness.duration(seconds[name]), *peer, harness.times(explanations[-1]))
        if ratios:
            mean = harness.geometric_mean(ratios.values())
            harness.report(f"Exact, {title}, geometric mean", mean, at_least=100)
            harness.report(f"Exact, {title}, worst", min(ratios.values()), at_least=10)
        if explanations:
            harness.report(f"mpe against all marginals, {title}, worst", max(explanations), at_most=1.5)
        if kind == "leaves" and "munin1" in ratios:
            harness.report("munin1, every leaf observed", ratios["munin1"], at_least=50)
        if {"link", "munin1"} <= seconds.keys():
            harness.report("Time of link against munin1", seconds["link"] / seconds["munin1"], at_most=1)
    harness.ratio_chart("exact", "All marginals against pyAgrum", series)


if __name__ == "__main__":
    main()
