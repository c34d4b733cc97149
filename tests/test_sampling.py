"""Draws and estimates against enumeration and closed forms, within five sigma."""

import math
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from brute_force import RandomModel

import sepset as ss

# One byte of memory splits every bucket that can be split.
METHODS = {
    "rejection": ss.Rejection,
    "weighting": ss.LikelihoodWeighting,
    "importance": ss.Importance,
    "split importance": lambda **settings: ss.Importance(memory=1, **settings),
}
XRAY = {"xray": "yes", "dysp": "yes"}
BINARY = ["no", "yes"]


def likely_evidence(model):
    return next(e for e in iter(model.evidence, None) if e and model.weighted(e).sum() > 0.01)


def assert_counts_fit(counts, probabilities):
    expected = probabilities * counts.sum()
    assert not counts[probabilities == 0].any()
    # The constant allows for the skew of counts near zero.
    assert (abs(counts - expected) <= 5 * np.sqrt(expected) + 5).all()


def joint_counts(model, samples, weights=None):
    columns = [samples.codes[:, samples.variables.index(name)] for name in model.names]
    return np.bincount(np.ravel_multi_index(columns, model.counts), weights, model.joint.size)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("method", [None, ss.Exact(memory=1), ss.Rejection(), ss.Auto()], ids=repr)
def test_unweighted_samples_follow_the_posterior(seed, method):
    model = RandomModel(seed, size=6)
    for evidence in ({}, likely_evidence(model)):
        samples = model.net.sample(20_000, evidence, method=method, seed=seed)
        assert samples.codes.shape == (20_000, 6) and samples.log_weights is None
        truth = model.weighted(evidence).ravel()
        assert_counts_fit(joint_counts(model, samples), truth / truth.sum())


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("name", METHODS)
def test_estimates_hold_the_truth(seed, name):
    model = RandomModel(seed, size=9, most_states=4)
    evidence, method = likely_evidence(model), METHODS[name](samples=60_000, seed=seed)
    total = model.weighted(evidence).sum()
    post = model.net.query(None, evidence, method=method)
    assert not post.exact and post.diagnostics.samples == 60_000 and post.diagnostics.converged is None
    assert abs(post.log_evidence - math.log(total)) <= 5 * post.diagnostics.log_evidence_stderr + 1e-12
    for variable in model.names:
        errors = abs(np.asarray(post[variable]) - model.marginal([variable], evidence) / total)
        assert (errors <= 5 * post[variable].stderr + 1e-12).all()
        assert post[variable].stderr.max() < 0.05

    joint = model.net.joint(["v7", "v2"], evidence, method=method)
    truth = model.marginal(["v7", "v2"], evidence) / total
    assert (abs(np.asarray(joint) - truth) <= 5 * joint.stderr + 1e-12).all()
    event = model.net.probability({"v7": "s0", "v2": {"s0"}}, evidence, method=method)
    assert event == pytest.approx(joint["s0", "s0"], abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("name", ["weighting", "importance", "split importance"])
def test_weights_are_the_ratio_of_target_to_proposal(seed, name):
    model = RandomModel(seed, size=6)
    evidence = likely_evidence(model)
    samples = model.net.sample(50_000, evidence, method=METHODS[name](), seed=seed)
    weights = np.exp(samples.log_weights)
    means = joint_counts(model, samples, weights) / len(samples)
    spreads = np.sqrt(joint_counts(model, samples, weights**2) + weights.max() ** 2) / len(samples)
    assert (abs(means - model.weighted(evidence).ravel()) <= 5 * spreads).all()
    assert samples.diagnostics.ess == pytest.approx(1 / (samples.weights**2).sum())


@pytest.mark.parametrize(
    ("rows", "states"), [(1, 17), (40, 5), (100, 3), (250, 2), (300, 3), (3, 40), (2, 700)]
)
def test_tables_of_every_size(rows, states):
    rng = np.random.default_rng(rows)
    table = rng.random((rows, states)) * (rng.random((rows, states)) < 0.7)
    table[:, states // 2] += 0.1
    table /= table.sum(axis=1, keepdims=True)
    outcomes = rng.integers(states, size=rows)
    net = ss.Network([
        ss.Node("row", range(rows), np.ones(rows) / rows),
        ss.Node("drawn", range(states), table, ["row"]),
        ss.Deterministic("set", range(states), outcomes, ["row"]),
    ])  # fmt: skip
    row, drawn, fixed = net.sample(500_000, seed=1).codes.T.astype(int)
    assert_counts_fit(np.bincount(row * states + drawn, minlength=table.size), table.ravel() / rows)
    assert (fixed == outcomes[row]).all()
    post = net.query("drawn", method=ss.LikelihoodWeighting(seed=2))["drawn"]
    assert (abs(np.asarray(post) - table.mean(axis=0)) <= 5 * post.stderr).all()


@pytest.mark.parametrize("padding", [0, 30], ids=["thresholds", "aliases"])
def test_states_rarer_than_one_rounding_step_keep_their_rate(padding):
    truth = np.array([0, 2e-7, 0.5, 0, 3e-6, 0, 0.5 - 3.4e-6, 2e-7] + [0] * (padding + 1))
    net = ss.Network([ss.Node("x", range(len(truth)), truth)])
    draws = 200_000_000
    post = net.query(method=ss.LikelihoodWeighting(samples=draws, seed=0))
    assert_counts_fit(np.round(np.asarray(post["x"]) * draws), truth)


@pytest.mark.parametrize("method", [ss.LikelihoodWeighting(seed=0), ss.Importance(seed=0)], ids=repr)
@pytest.mark.parametrize(("copy", "each_way"), [(0.6, 749), (0.9, 2000)])
def test_weights_do_not_underflow(method, copy, each_way):
    count, table = 2 * each_way + 2, [[copy, 1 - copy], [1 - copy, copy]]
    net = ss.Network(
        [ss.Node("root", BINARY, [0.5, 0.5])] + [ss.Node(i, BINARY, table, ["root"]) for i in range(count)]
    )
    post = net.query("root", {i: BINARY[i >= each_way] for i in range(count)}, method=method)
    both = copy**2 + (1 - copy) ** 2
    assert abs(post["root"]["yes"] - copy**2 / both) < 5 * post["root"].stderr[1] < 0.01
    assert post.log_evidence == pytest.approx(
        each_way * math.log(copy * (1 - copy)) + math.log(both / 2), abs=0.02
    )


@pytest.mark.parametrize(
    "method", [ss.LikelihoodWeighting(samples=5000), ss.Importance(samples=5000)], ids=repr
)
@pytest.mark.parametrize(
    ("strength", "state", "log_evidence"),
    [(0.9, "no", 1000 * math.log(0.1)), (1e-20, "yes", math.log(1e-17))],
)
def test_a_noisy_or_with_a_thousand_causes(method, strength, state, log_evidence):
    causes = [ss.Node(i, BINARY, [0, 1]) for i in range(1000)]
    effect = ss.NoisyOr("effect", BINARY, {(i, "yes"): strength for i in range(1000)}, leak=0)
    post = ss.Network([*causes, effect]).query([], {"effect": state}, method=method)
    assert post.log_evidence == pytest.approx(log_evidence, abs=1e-8)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("scale", [1e-320, 1.5e308])
def test_the_scale_of_a_likelihood_only_moves_the_evidence(name, scale):
    net, method = ss.example("asia"), METHODS[name](seed=0)
    plain, scaled = (
        net.query("lung", {"either": ss.Likelihood({"yes": s, "no": s / 2})}, method=method)
        for s in (1.0, scale)
    )
    assert scaled["lung"]["yes"] == pytest.approx(plain["lung"]["yes"], rel=1e-3)
    assert scaled.log_evidence == pytest.approx(plain.log_evidence + math.log(scale), abs=1e-3)


@pytest.mark.parametrize("name", METHODS)
def test_a_seed_gives_the_same_bits_on_any_thread_count(name):
    model = RandomModel(3, size=12)
    evidence = likely_evidence(model)

    def run(threads, seed):
        post = model.net.query(
            None, evidence, method=METHODS[name](tolerance=0.002, seed=seed), threads=threads
        )
        samples = model.net.sample(30_001, evidence, method=METHODS[name](), seed=seed, threads=threads)
        return post.to_dict(), post.diagnostics, samples.codes.tobytes(), samples.weights.tobytes()

    assert run(1, 7) == run(2, 7) == run(5, 7) != run(1, 8)


DIGEST = """
import hashlib, sepset as ss
from brute_force import RandomModel
digest = hashlib.sha256()
for seed, states in enumerate([3, 5, 7, 14]):
    net = RandomModel(seed, size=5, most_states=states, zeros=0.05).net
    evidence = {"v4": str(net.sample(1, seed=0)["v4"][0])}
    for method in (None, ss.Rejection(), ss.Importance(memory=1)):
        for count in 70, 50_000:
            digest.update(net.sample(count, evidence, method=method, seed=1).codes.tobytes())
    weighting = ss.LikelihoodWeighting(seed=1)
    digest.update(net.sample(50_000, evidence, method=weighting).log_weights.tobytes())
    digest.update(repr(net.query(None, evidence, method=weighting).to_dict()).encode())
print(digest.hexdigest())
"""


def test_a_seed_gives_the_same_bits_on_any_instruction_set():
    def digest(simd):
        environment = os.environ | {"SEPSET_SIMD": simd, "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.check_output([sys.executable, "-c", DIGEST], env=environment)

    assert digest("baseline") == digest("avx2") == digest("avx512")


def test_an_unseeded_run_reports_a_seed_that_repeats_it():
    net = ss.example("asia")
    first, second = net.sample(2000), net.sample(2000)
    assert (first.codes != second.codes).any()
    assert (net.sample(2000, seed=first.diagnostics.seed).codes == first.codes).all()
    assert (net.sample(1024, seed=first.diagnostics.seed).codes == first.codes[:1024]).all()


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow"])
def test_frames_hold_state_names_and_weights(library):
    pytest.importorskip(library.replace("arrow", "pyarrow"))
    net = ss.example("asia")
    samples = pickle.loads(pickle.dumps(net.sample(50, XRAY, method=ss.LikelihoodWeighting(), seed=0)))
    frame = getattr(samples, f"to_{library}")()
    listed = (
        (lambda name: frame[name].to_pylist()) if library == "arrow" else (lambda name: frame[name].to_list())
    )
    assert listed("smoke") == [row["smoke"] for row in samples] == list(samples["smoke"])
    assert set(listed("xray")) == {"yes"}
    assert listed("log_weight") == list(samples.log_weights)
    assert len(getattr(net.sample(0), f"to_{library}")()) == 0
