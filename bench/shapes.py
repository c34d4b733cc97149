"""Every public call on generated inputs, beside the fastest peer, with the smallest lead first.

--only takes the names in NETWORKS, HIDDEN and CHAINS.
"""

import contextlib
import functools
import tempfile
from pathlib import Path

import harness
import numpy as np
from calls import engine_for
from chains import pyagrum_run
from dynamic import hidden_markov, hmmlearn_models, observe, pyagrum_hidden_markov
from sampling import BNLEARN

import sepset as ss

# Variables, their states, and the parents of variable i.
NETWORKS = {
    "tiny": (4, 2, lambda i: [i - 1] * (i > 0)),
    "chain": (300, 2, lambda i: [i - 1] * (i > 0)),
    "star": (150, 3, lambda i: [0] * (i > 0)),
    "grid": (144, 2, lambda i: [i - 1] * (i % 12 > 0) + [i - 12] * (i >= 12)),
    "many-states": (10, 300, lambda i: [i - 1] * (i > 0)),
    "one-family": (17, 2, lambda i: range(16) if i == 16 else []),
    "pairs": (300, 2, lambda i: [i - 1] * (i % 2)),
}
# States, steps, and whether the chain only moves on to the next state.
HIDDEN = {
    "short": (3, 10, False),
    "long": (3, 200_000, False),
    "hmm-64": (64, 2000, False),
    "hmm-500": (500, 200, False),
    "left-right-5": (5, 10_000, True),
    "left-right-50": (50, 5000, True),
}
CHAINS = {
    "dense-3": (3, False),
    "dense-100": (100, False),
    "dense-1000": (1000, False),
    "walk-500": (500, True),
}

GENERATOR = np.random.default_rng(0)


def timed(call):
    return harness.median_time(call, repeats=25, seconds=harness.scaled(0.05, 0.01))


def random_rows(*shape):
    return GENERATOR.dirichlet(np.full(shape[-1], 4.0), shape[:-1])


def nodes_of(size, states, parents_of):
    names = [f"s{state}" for state in range(states)]
    families = [[f"v{parent}" for parent in parents_of(i)] for i in range(size)]
    return [ss.Node(f"v{i}", names, random_rows(*[states] * (len(p) + 1)), p) for i, p in enumerate(families)]


def exact_calls(nodes, net, gum, model):
    """Each item, here and below, is a call's name, our seconds, and each peer's seconds."""
    seen = {name: "s1" for name in net.variables[:1:-5]}
    one, two = ["v0"], ["v0", "v1"]

    def engine(targets=(), evidence=seen):
        return engine_for(gum, model, evidence, targets)

    def marginals():
        return list(map(engine().posterior, model.nodes()))

    def mpe():
        with contextlib.suppress(gum.GumException):
            engine().mpe()

    def joint():
        return engine(two).jointPosterior(set(two))

    for name, call, theirs in [
        ("query, all", lambda n: n.query(None, seen), marginals),
        ("query, one", lambda n: n.query(one, seen), lambda: engine(one).posterior("v0")),
        ("joint", lambda n: n.joint(two, seen), joint),
        ("probability", lambda n: n.probability(dict.fromkeys(two, "s0"), seen), joint),
        ("mpe", lambda n: n.mpe(seen), mpe),
        ("marginal_map", lambda n: n.marginal_map(two, seen), lambda: joint().argmax()),
        ("triangulate", lambda n: n.triangulate(), lambda: gum.JunctionTreeGenerator().junctionTree(model)),
    ]:
        peers = {"pyAgrum": timed(theirs)}
        yield f"{name}, first call", harness.median_over(call, (ss.Network(nodes) for _ in range(3))), peers
        yield name, timed(functools.partial(call, net)), peers
    row = timed(lambda: engine(one).posterior("v0"))
    for rows in 1, 10_000:
        frame = net.sample(rows, seed=0).to_pandas()[list(seen)]
        ours = timed(functools.partial(net.query_batch, frame, one))
        # The loop must take its cases out of the frame too, which costs at least the reading of one.
        reading = timed(functools.partial(frame.iloc.__getitem__, 0))
        yield f"query_batch, {rows:,} rows", ours, {"a pyAgrum loop": reading + rows * row}


def approximate_calls(net, gum, model):
    seen = {net.variables[-1]: "s1"}
    count = max(5000 // len(net) // len(net.states("v0")), 20)

    def draw(rows):
        generator = gum.BNDatabaseGenerator(model)
        generator.drawSamples(rows)

    for rows in 1, count:
        peers = {"pyAgrum": timed(functools.partial(draw, rows))}
        yield f"sample, {rows:,} rows", timed(functools.partial(net.sample, rows)), peers
    for method, engine in [
        (ss.Rejection(samples=count * len(net.states("v0")), seed=0), gum.MonteCarloSampling),
        (ss.LikelihoodWeighting(samples=count), gum.WeightedSampling),
        (ss.Importance(samples=count), gum.ImportanceSampling),
        (ss.Gibbs(samples=count), gum.GibbsSampling),
        (ss.LoopyBP(), gum.LoopyBeliefPropagation),
    ]:
        steps = 2 if isinstance(method, ss.LoopyBP) else count
        configure = (lambda e: e.setBurnIn(0)) if isinstance(method, ss.Gibbs) else (lambda e: None)
        peers = {"pyAgrum": timed(functools.partial(pyagrum_run, engine, model, seen, steps, configure))}
        yield type(method).__name__, timed(functools.partial(net.query, None, seen, method=method)), peers


def bulk_sampling(net):
    rows, seen = 2_000_000 // len(net), {net.variables[-1]: "s1"}
    with tempfile.TemporaryDirectory() as folder:
        net.save(path := Path(folder, "network.bif"))
        forward, weighted = map(float, harness.run_r(BNLEARN, path, rows, 1, *seen, "s1").split())
    yield f"sample, {rows:,} rows", timed(lambda: net.sample(rows)), {"bnlearn": forward}
    method = ss.LikelihoodWeighting()
    yield "sample, weighted", timed(lambda: net.sample(rows, seen, method=method)), {"bnlearn": weighted}


def network_calls(*shape):
    nodes = nodes_of(*shape)
    net = ss.Network(nodes)
    if gum := harness.optional("pyagrum"):
        model = harness.pyagrum_model(net)
        yield from exact_calls(nodes, net, gum, model)
        yield from approximate_calls(net, gum, model)
    # bnlearn takes minutes to read a table with many rows.
    if harness.find_rscript() and net.table(net.variables[-1]).size < 100_000:
        yield from bulk_sampling(net)


def hidden_markov_calls(states, steps, left_to_right):
    if not (hmm := harness.optional("hmmlearn.hmm")):
        return
    start, moves = random_rows(states), random_rows(states, states)
    if left_to_right:
        start, moves = np.eye(states)[0], np.eye(states) + np.eye(states, k=1) * 2 * states / steps
    tables = start, moves / moves.sum(axis=1, keepdims=True), random_rows(states, 8)
    dbn, models = hidden_markov(*tables), list(hmmlearn_models(hmm, tables))
    frame = observe(dbn, steps, ["y"])
    symbols, drawn = frame["y"].cat.codes.to_numpy().astype(int)[:, None], min(steps, 2000)
    for name, ours, theirs in [
        ("ln P(e)", lambda: dbn.filter(frame, []), lambda peer: peer.score(symbols)),
        ("smooth", lambda: dbn.smooth(frame, ["x"]), lambda peer: peer.predict_proba(symbols)),
        ("viterbi", lambda: dbn.viterbi(frame), lambda peer: peer.decode(symbols)),
        # hmmlearn cannot predict, and would have to filter first.
        ("predict", lambda: dbn.predict(frame, 1, ["x"]), lambda peer: peer.score(symbols)),
        ("sample", lambda: dbn.sample(drawn), lambda peer: peer.sample(drawn)),
    ]:
        yield (
            name,
            timed(ours),
            {f"hmmlearn, {m.implementation}": timed(lambda m=m, f=theirs: f(m)) for m in models},
        )
    if ktbn := harness.optional("pyagrum.ktbn"):
        peer, slices = pyagrum_hidden_markov(ktbn, *tables), min(steps, 20_000 // states**2 + 2)
        yield "unroll", timed(lambda: dbn.unroll(slices)), {"pyAgrum": timed(lambda: peer.unroll(slices))}


def markov_chain_calls(states, is_walk):
    matrix = random_rows(states, states)
    if is_walk:
        matrix = np.triu(np.tril(matrix, 1), -1) + np.eye(states) / states
        matrix /= matrix.sum(axis=1, keepdims=True)
    chain, start = ss.MarkovChain(range(states), matrix), np.eye(states)[0]

    def step_by_step():
        return functools.reduce(np.matmul, [matrix] * 20, start)

    calls = {
        "stationary": (
            chain.stationary,
            lambda: np.linalg.solve(np.eye(states) - matrix.T + 1, np.ones(states)),
        ),
        "20 steps": (lambda: chain.distribution(0, 20), step_by_step),
        "a million steps": (
            lambda: chain.distribution(0, 10**6),
            lambda: np.linalg.matrix_power(matrix, 10**6)[0],
        ),
    }
    for name, (ours, theirs) in calls.items():
        yield name, timed(ours), {"NumPy": timed(theirs)}
    if quantecon := harness.optional("quantecon"):
        peer = quantecon.MarkovChain(matrix, chain.states)
        peer.simulate(2, "0")
        for steps in 10, 100_000:
            theirs = timed(functools.partial(peer.simulate, steps, "0"))
            yield (
                f"sample, {steps:,} steps",
                timed(functools.partial(chain.sample, steps, 0)),
                {"QuantEcon": theirs},
            )


def main():
    rows = []
    for shapes, calls in (
        (NETWORKS, network_calls),
        (HIDDEN, hidden_markov_calls),
        (CHAINS, markov_chain_calls),
    ):
        for shape in harness.chosen(shapes):
            for name, ours, peers in calls(*shapes[shape]):
                peer = min(peers, key=peers.get)
                rows.append((peers[peer] / ours, f"{shape}: {name}", ours, peers[peer], peer))
    columns = ["call".ljust(40), "ratio", "sepset", "peer", "fastest peer".rjust(17)]
    table = harness.Table("Generated inputs, smallest lead first", *columns)
    for ratio, name, ours, theirs, peer in sorted(rows):
        table.row(name, harness.times(ratio), harness.duration(ours), harness.duration(theirs), peer)
    if rows:
        harness.report("Generated inputs against the fastest peer, worst", min(rows)[0], at_least=2)
        harness.report("The same, geometric mean", harness.geometric_mean(row[0] for row in rows))


if __name__ == "__main__":
    main()
