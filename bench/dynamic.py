"""A hidden Markov model beside pyAgrum and hmmlearn, and Boyen-Koller beside exact filtering."""

import sys
from functools import partial
from pathlib import Path

import harness
import numpy as np

import sepset as ss

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from dynamic_reference import hidden_markov, ring, water

START = np.array([0.5, 0.3, 0.2])
MOVES = np.array([[0.8, 0.15, 0.05], [0.1, 0.8, 0.1], [0.05, 0.25, 0.7]])
EMISSIONS = np.array([[0.7, 0.2, 0.1], [0.2, 0.6, 0.2], [0.1, 0.2, 0.7]])
STEPS = 10_000


def observe(dbn, steps, names):
    return dbn.sample(steps, seed=0).to_pandas()[names]


def sensors(dbn):
    return [name for name in dbn.variables if name.startswith("y")]


def pyagrum_hidden_markov(ktbn, start, moves, emissions):
    model = ktbn.KTBN(2)
    for name, states in zip("xy", emissions.shape, strict=True):
        model.addTemporal(ktbn.LabelizedVariable(name, name, states))
    for arc in [("x[0]", "y[0]"), ("x[1]", "y[1]"), ("x[0]", "x[1]")]:
        model.addArc(*arc)
    for name, table in {"x[0]": start, "x[1]": moves, "y[0]": emissions, "y[1]": emissions}.items():
        model.cpt(name).fillWith(table.ravel().tolist())
    return model


def pyagrum_smoothing(ktbn, symbols):
    """The time of inference alone, without entering the observations or reading the results."""
    model = pyagrum_hidden_markov(ktbn, START, MOVES, EMISSIONS)

    def prepared():
        engine = ktbn.KTBNInference(model)
        engine.addTarget("x")
        for step, symbol in enumerate(symbols.tolist()):
            engine.addObservation("y", step, symbol)
        return engine

    engines = [prepared() for _ in range(3)]
    seconds = harness.median_over(lambda engine: engine.makeInference(len(symbols)), engines)
    return seconds, engines[0].posterior("x", 5).toarray()


def hmmlearn_models(hmm, tables):
    for implementation in ("log", "scaling"):
        model = hmm.CategoricalHMM(len(tables[0]), implementation=implementation)
        model.startprob_, model.transmat_, model.emissionprob_ = tables
        yield model


def beside_hmmlearn(hmm, tables):
    """Prints the times, and returns the least lead over hmmlearn's faster way."""
    dbn, peers = hidden_markov(*tables), list(hmmlearn_models(hmm, tables)) if hmm else []
    frame = observe(dbn, STEPS, ["y"])
    symbols = frame["y"].cat.codes.to_numpy().astype(int)[:, None]
    pieces, lengths = frame.assign(piece=np.arange(STEPS) // 20), [20] * (STEPS // 20)
    calls = {
        "smooth": (lambda: dbn.smooth(frame, ["x"]), lambda peer: peer.predict_proba(symbols)),
        "ln P(e)": (lambda: dbn.filter(frame, []), lambda peer: peer.score(symbols)),
        "viterbi": (lambda: dbn.viterbi(frame), lambda peer: peer.decode(symbols)),
        "smooth 500 x 20": (
            lambda: dbn.smooth_batch(pieces, ["x"], by="piece"),
            lambda peer: peer.predict_proba(symbols, lengths),
        ),
    }
    title = f"10,000 steps of a hidden Markov model with {len(tables[0])} states"
    table = harness.Table(title, "call".ljust(15), "sepset", "hmmlearn, log", "hmmlearn, scaling")
    leads = []
    for name, (ours, theirs) in calls.items():
        runs = [ours, *(partial(theirs, peer) for peer in peers)]
        seconds = [harness.median_time(run, repeats=51, seconds=0.3) for run in runs]
        table.row(name, *map(harness.duration, seconds), *[None] * (2 - len(peers)))
        leads += [peer_seconds / seconds[0] for peer_seconds in seconds[1:]]
    if peers:
        np.testing.assert_allclose(dbn.smooth(frame)["x"], peers[1].predict_proba(symbols), atol=1e-9)
    return min(leads, default=None)


def beside_peers(dbn):
    hmm, ktbn = harness.optional("hmmlearn.hmm"), harness.optional("pyagrum.ktbn")
    rows = np.random.default_rng(0).dirichlet(np.ones(16), 33)
    leads = [
        beside_hmmlearn(hmm, tables)
        for tables in [(START, MOVES, EMISSIONS), (rows[0], rows[1:17], rows[17:])]
    ]
    if hmm:
        harness.report("Hidden Markov models against hmmlearn's faster way, worst", min(leads), at_least=2)
    if ktbn:
        frame = observe(dbn, STEPS, ["y"])
        slow, marginal = pyagrum_smoothing(ktbn, frame["y"].cat.codes.to_numpy())
        np.testing.assert_allclose(dbn.smooth(frame)["x"][5], marginal, atol=1e-9)
        ours = harness.median_time(lambda: dbn.smooth(frame, ["x"]), repeats=51)
        harness.report("Smoothing against pyagrum.ktbn", slow / ours, at_least=100)


def long_runs(dbn):
    frame = observe(dbn, 10**6, ["y"])
    short, long = (
        harness.median_time(lambda n=n: dbn.filter(frame[:n], []), seconds=0.5) for n in (10**5, 10**6)
    )
    harness.report("Filtering a million steps", long, show=harness.duration)
    harness.report("Ten times the steps take", long / short, at_most=11)
    tracker, rows = dbn.tracker(), frame[:2000].to_dict("records")
    seconds = harness.median_time(lambda: [tracker.update(row) and None for row in rows]) / len(rows)
    harness.report("tracker.update", seconds, at_most=10e-6, show=harness.duration)
    particles = ss.ParticleFilter(100_000, seed=0)
    seconds = harness.median_time(lambda: dbn.filter(frame[:100], method=particles), seconds=0.5)
    harness.report("Particle steps a second", 100 * particles.particles / seconds, show=count)


def count(value):
    return f"{value:,.0f}"


def errors(exact, rough):
    """The total variation distance of each marginal, indexed [variable][step]."""
    return np.array([abs(exact[name] - rough[name]).sum(axis=1) / 2 for name in exact])


def boyen_koller_on_water():
    dbn, _ = water(harness.data_folder())
    frame = observe(dbn, 200, ["CNON", "CKNN"]).astype(object)
    frame.iloc[1::2] = None
    exact, exact_seconds = dbn.filter(frame), harness.median_time(lambda: dbn.filter(frame), seconds=1)
    title = "Filtering 200 steps of water, with two variables seen at every other step"
    table = harness.Table(title, "clusters".ljust(13), "time", "speed-up", "mean error", "largest error")
    table.row("exact", harness.duration(exact_seconds), None, None, None)
    for label, clusters in {"single": [[name] for name in dbn.passed], "chosen": None}.items():
        method = ss.BoyenKoller(clusters)
        seconds = harness.median_time(lambda method=method: dbn.filter(frame, method=method), seconds=0.5)
        error = errors(exact, dbn.filter(frame, method=method))
        table.row(
            label,
            harness.duration(seconds),
            harness.times(exact_seconds / seconds),
            error.mean(),
            error.max(),
        )
    harness.report("Boyen-Koller on water against exact filtering", exact_seconds / seconds, at_least=10)


def boyen_koller_on_a_ring():
    dbn = ring(200)
    frame = observe(dbn, harness.scaled(5000, 2000), sensors(dbn))
    for label, clusters in {"single": [[name] for name in dbn.passed], "chosen": None}.items():
        method = ss.BoyenKoller(clusters)
        seconds = harness.median_time(lambda method=method: dbn.filter(frame, method=method), seconds=1)
        what = f"Steps a second on a ring of 200 chains, {label} clusters"
        harness.report(what, len(frame) / seconds, at_least=10_000, show=count)


def boyen_koller_error():
    dbn, window = ring(8), 100
    frame = observe(dbn, STEPS, sensors(dbn))
    exact, growth = dbn.filter(frame, dbn.passed), []
    with harness.chart("boyen_koller_error") as axes:
        for size in (1, 2, 4):
            method = ss.BoyenKoller([dbn.passed[first : first + size] for first in range(0, 8, size)])
            error = errors(exact, dbn.filter(frame, dbn.passed, method=method)).mean(axis=0)
            growth.append(error[-2000:].mean() / error[:2000].mean())
            axes.plot(range(window, STEPS + 1, window), error.reshape(-1, window).mean(axis=1), label=size)
        axes.set(title="Boyen-Koller against exact filtering, on a ring of 8 chains", xlabel="step")
        axes.set(ylabel=f"error of a marginal, mean over {window} steps", ylim=0)
        axes.figure.legend(title="chains in a cluster", loc="outside lower center", ncols=3, frameon=False)
    harness.report("Boyen-Koller's error, last 2,000 steps over first 2,000", max(growth), at_most=1.5)


def main():
    dbn = hidden_markov(START, MOVES, EMISSIONS)
    beside_peers(dbn)
    long_runs(dbn)
    boyen_koller_on_a_ring()
    boyen_koller_error()
    boyen_koller_on_water()


if __name__ == "__main__":
    main()
