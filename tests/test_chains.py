import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from brute_force import RandomModel
from patience import patient
from shared_data import network_path, read_cases

import sepset as ss

BINARY = ["no", "yes"]
SAMPLERS = [ss.Gibbs, ss.MetropolisHastings]
XRAY = {"xray": "yes", "dysp": "yes"}


def assert_within_five_sigma(estimate, truth):
    np.testing.assert_array_less(abs(np.asarray(estimate) - truth), 5 * estimate.stderr + 1e-12)
    assert not np.asarray(estimate)[np.asarray(truth) == 0].any()


def uniform_proposal(net):
    return ss.Network(ss.Node(v, s := net.states(v), np.full(len(s), 1 / len(s))) for v in net.variables)


def check_model(model, method):
    """Whether the model's next evidence was possible."""
    evidence = model.evidence(0.4)
    total = model.weighted(evidence).sum()
    if total == 0:
        with pytest.raises(ss.ImpossibleEvidence):
            model.net.query(evidence=evidence, method=method)
        return False
    post = model.net.query(evidence=evidence, method=method)
    assert post.diagnostics.converged
    for name in model.names:
        assert_within_five_sigma(post[name], model.marginal([name], evidence) / total)
        assert post[name].stderr.max() < 0.05
    return True


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_kind_of_table_and_finding(sampler):
    models = (RandomModel(seed, size=8, compact=0.5) for seed in range(60))
    assert sum(check_model(model, sampler(samples=20_000, seed=1)) for model in models) > 30


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("blocks", [[], [["v0", "v2", "v5"], ["v2", "v3"], ["v4", "v6"]]])
def test_moves_that_see_only_part_of_the_network(sampler, blocks):
    for seed in range(25):
        model = RandomModel(seed, size=8, most_states=5, zeros=0, compact=0.5)
        net = model.net
        # One block holds every deterministic family, so that nothing traps the chains.
        rigid = [v for v in model.names if isinstance(net.node(v), ss.Deterministic)]
        families = [*rigid, *(parent for v in rigid for parent in net.parents(v))]
        check_model(model, sampler(samples=50_000, seed=seed, blocks=[families, *blocks]))


@pytest.mark.parametrize("blocks", [False, [["a", "sum"]], [["a", "b"]]])
def test_a_deterministic_node_that_moves_only_with_its_parents(blocks):
    """Where chains can only move within a level of the sum, they must say that they disagree."""
    levels = ["0", "1", "2"]
    nodes = [ss.Node(name, ["0", "1"], [0.5, 0.5]) for name in "ab"]
    nodes.append(ss.Deterministic("sum", levels, [["0", "1"], ["1", "2"]], ["a", "b"]))
    weights = ss.Likelihood({"0": 1, "1": 2, "2": 3})
    post = ss.Network(nodes).query(evidence={"sum": weights}, method=ss.Gibbs(seed=0, blocks=blocks))
    assert not post.diagnostics.converged
    assert_within_five_sigma(post["sum"], [1 / 8, 4 / 8, 3 / 8])


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_asia_mixes_by_default_and_warns_without_blocks(sampler):
    asia = ss.example("asia")
    post = asia.query(evidence=XRAY, method=sampler(seed=0))
    assert post["either"]["yes"] == pytest.approx(0.729, abs=0.007)
    assert (post.diagnostics.samples, post.diagnostics.converged, post.exact) == (100_000, True, False)
    assert math.isnan(post.log_evidence) and not post["xray"].stderr.any()
    for chains in [1, 4, None]:
        trapped = asia.query(evidence=XRAY, method=sampler(seed=0, blocks=False, chains=chains))
        assert trapped["either"].stderr.min() > 0.15
    endless = asia.query(evidence=XRAY, method=sampler(seed=0, blocks=False, tolerance=0.01))
    assert not endless.diagnostics.converged and endless.diagnostics.r_hat > 2


def test_a_proposal_of_the_users():
    for seed in range(12):
        model = RandomModel(seed, size=5, zeros=0.05)
        check_model(
            model, ss.MetropolisHastings(proposal=uniform_proposal(model.net), samples=50_000, seed=0)
        )
    coin = ss.Network([ss.Node("c", BINARY, [0.9, 0.1])])
    post = coin.query(method=ss.MetropolisHastings(proposal=uniform_proposal(coin), seed=0))
    assert post.diagnostics.acceptance_rate == pytest.approx(1 - 0.9 * 0.5 * 8 / 9, abs=0.01)
    with pytest.raises(ss.QueryError, match="rules out"):
        coin.query(method=ss.MetropolisHastings(proposal=coin.mutilate({"c": "no"})))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_joint_probability_and_samples(sampler):
    model, targets = RandomModel(4, zeros=0, compact=0), ["v3", "v0", "v5"]
    net, evidence = model.net, {"v6": "s0"}
    truth = model.marginal(targets, evidence) / model.weighted(evidence).sum()
    method = sampler(seed=2)
    assert_within_five_sigma(net.joint(targets, evidence, method=method), truth)
    assert net.probability({"v3": "s0", "v0": {"s0"}}, evidence, method=method) == pytest.approx(
        truth[0, 0].sum(), abs=0.015
    )
    drawn = net.sample(50_001, evidence, method=method)
    codes = drawn.codes[:, [net.variables.index(name) for name in [*targets, "v6"]]]
    assert len(codes) == 50_001 and drawn.log_weights is None and not codes[:, 3].any()
    shares = np.bincount(np.ravel_multi_index(codes[:, :3].T, truth.shape), minlength=truth.size) / len(codes)
    np.testing.assert_allclose(shares, truth.ravel(), atol=0.02)
    assert [len(net.sample(n, evidence, method=method).codes) for n in (0, 1, 33)] == [0, 1, 33]


def test_more_than_256_states():
    weights = np.arange(300) / np.arange(300).sum()
    net = ss.Network(
        [ss.Node("x", range(300), weights), ss.Deterministic("y", range(300), range(300), ["x"])]
    )
    codes = net.sample(20_000, {"y": set(range(250, 300))}, method=ss.Gibbs(seed=0)).codes
    assert (codes[:, 0] == codes[:, 1]).all() and set(codes[:, 0]) == set(range(250, 300))


@pytest.mark.parametrize("blocks", ["auto", False])
def test_findings_beyond_the_range_of_doubles(blocks):
    signs = [ss.Node(f"x{i}", BINARY, [[0.9, 0.1], [0.1, 0.9]], ["c"]) for i in range(4001)]
    causes = [ss.Node(f"d{i}", BINARY, [0.5, 0.5]) for i in range(3)]
    effect = ss.NoisyOr("f", BINARY, causes={(f"d{i}", "yes"): 1e-300 for i in range(3)}, leak=0)
    net = ss.Network([ss.Node("c", BINARY, [0.5, 0.5]), *signs, *causes, effect])
    evidence = {f"x{i}": BINARY[i >= 2000] for i in range(4001)} | {"f": "yes"}
    post = net.query(["c", "d0"], evidence, method=ss.Gibbs(seed=0, blocks=blocks, samples=20_000))
    assert_within_five_sigma(post["c"], [0.1, 0.9])
    assert_within_five_sigma(post["d0"], [1 / 3, 2 / 3])


@pytest.mark.parametrize("blocks", ["auto", False])
def test_noisy_or_with_many_parents(blocks):
    causes = [ss.Node(f"d{i}", BINARY, [0.99, 0.01]) for i in range(100)]
    effect = ss.NoisyOr("f", BINARY, causes={(c.name, "yes"): 0.3 for c in causes}, leak=0.1)
    method = ss.Gibbs(seed=0, blocks=blocks, samples=20_000)
    post = ss.Network([*causes, effect]).query(["d0"], {"f": "yes"}, method=method)
    truth = 0.01 * (1 - 0.9 * 0.7 * 0.997**99) / (1 - 0.9 * 0.997**100)
    assert_within_five_sigma(post["d0"], [1 - truth, truth])


def colouring(vertices, colours, edges):
    """A network and the evidence that the ends of each edge differ."""
    nodes = [ss.Node(f"v{i}", range(colours), np.full(colours, 1 / colours)) for i in range(vertices)]
    differ = np.where(np.eye(colours), "no", "yes")
    checks = [ss.Deterministic(f"e{a}_{b}", BINARY, differ, [f"v{a}", f"v{b}"]) for a, b in edges]
    return ss.Network(nodes + checks), {check.name: "yes" for check in checks}


def test_search_finds_a_start_that_sampling_would_miss_or_proves_there_is_none():
    rng = np.random.default_rng(0)
    edges = {(a, b) for a, b in rng.integers(200, size=(500, 2)).tolist() if a % 3 != b % 3}
    net, evidence = colouring(200, 3, sorted(edges))
    codes = net.sample(64, evidence, method=ss.Gibbs(seed=0)).codes
    assert all((codes[:, a] != codes[:, b]).all() for a, b in edges)
    net, evidence = colouring(5, 4, [(a, b) for a in range(5) for b in range(a)])
    for blocks in ["auto", False]:
        with pytest.raises(ss.ImpossibleEvidence):
            net.query(evidence=evidence, method=ss.Gibbs(blocks=blocks))


def test_a_state_never_drawn_keeps_an_error():
    net = ss.Network([ss.Node("x", ["usual", "rare", "never"], [1, 1e-12, 0])])
    errors = net.query(method=ss.Gibbs(seed=0))["x"].stderr
    assert errors[1] > 0 == errors[2]


@pytest.mark.parametrize("thin", [1, 5])
def test_effective_sample_size_follows_the_autocorrelation(thin):
    nodes = [ss.Node("a", BINARY, [0.5, 0.5]), ss.Node("b", BINARY, [[0.95, 0.05], [0.05, 0.95]], ["a"])]
    method = ss.Gibbs(samples=10**6, seed=0, blocks=False, chains=1024, thin=thin)
    post = ss.Network(nodes).query(["a"], {"b": ss.Likelihood({"no": 2, "yes": 2})}, method=method)
    lag_one = 0.81**thin
    assert post.diagnostics.ess == pytest.approx(10**6 * (1 - lag_one) / (1 + lag_one), rel=0.25)


@patient
def test_stopping_rules(slack=1):
    model = RandomModel(4, zeros=0, compact=0)

    def run(**settings):
        return model.net.query(evidence={"v6": "s0"}, method=ss.Gibbs(seed=0, blocks=False, **settings))

    precise = run(tolerance=1e-3)
    assert 3e-4 < max(marginal.stderr.max() for marginal in precise.values()) <= 1e-3
    assert run(tolerance=1e-6, samples=50_001).diagnostics.samples == 50_001
    assert run(seconds=0.05 * slack).diagnostics.samples > 0
    assert not run(samples=20).diagnostics.converged
    with pytest.raises(ss.NoEstimate, match="burn_in"):
        run(seconds=0.01, burn_in=10**15)
    with pytest.raises(ss.TooExpensive, match="tolerance"):
        run(tolerance=1e-9)


def test_a_long_run_can_be_stopped():
    def stop(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ss.example("asia").query(evidence=XRAY, method=ss.Gibbs(samples=10**15), progress=stop)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_seed_fixes_the_answer_on_any_threads_or_executor(sampler):
    model = RandomModel(11, size=9, zeros=0.05, compact=0.5)
    evidence = {"v8": ss.Likelihood({"s0": 0.3, "s1": 2, "s2": 1}), "v7": "s0"}
    method = sampler(seed=5, chains=70, samples=9_999, blocks=[["v1", "v2", "v3"]])
    with ThreadPoolExecutor(2) as pool:
        ways = [{"threads": 1}, {"threads": 3}, {"executor": pool}]
        answers = [model.net.query(evidence=evidence, method=method, **way) for way in ways]
        samples = [model.net.sample(999, evidence, method=method, **way).codes for way in ways]
    for answer, codes in zip(answers[1:], samples[1:], strict=True):
        assert (answer.to_dict(), answer.diagnostics) == (answers[0].to_dict(), answers[0].diagnostics)
        np.testing.assert_array_equal(codes, samples[0])


def test_a_seed_fixes_the_answer_on_any_instruction_set():
    script = """
import sepset as ss
from brute_force import RandomModel
for seed in range(6):
    net = RandomModel(seed, size=8, most_states=5, zeros=0, compact=0.4).net
    evidence = {v: ss.Likelihood({s: 1 + i for i, s in enumerate(net.states(v))}) for v in net.variables}
    for sampler in ss.Gibbs, ss.MetropolisHastings:
        for blocks in "auto", [["v1", "v2", "v4"]]:
            print(net.query(evidence=evidence, method=sampler(samples=999, seed=0, blocks=blocks)).to_dict())
"""
    options = {"cwd": os.path.dirname(__file__), "capture_output": True, "check": True}
    outputs = {
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"SEPSET_SIMD": name}, **options
        ).stdout
        for name in ("baseline", "avx2", "avx512")
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("name", ["alarm", "win95pts", "hailfinder"])
def test_intervals_hold_the_truth_on_real_networks(data, name, sampler):
    net, held = ss.load(network_path(data, name)), []
    for seed, case in enumerate(read_cases(data, name)["scatter"][:10]):
        post = net.query(evidence=case["evidence"], method=sampler(samples=50_000, seed=seed))
        for variable, truth in case["marginals"].items():
            misses = abs(np.asarray(post[variable]) - truth) - 1.96 * post[variable].stderr
            held.extend(misses[np.asarray(truth) > 0.01] <= 1e-9)
    assert np.mean(held) > 0.9


def test_overlapping_blocks_on_a_network_too_wide_to_solve(data):
    case = json.loads((data / "hard" / "linkage_12.json").read_text())
    net = ss.load(data / "hard" / "linkage_12.uai.gz")
    post = net.query(evidence=case["evidence"], method=ss.Gibbs(samples=30_000, seed=0))
    misses = np.concatenate([abs(np.asarray(post[v]) - truth) for v, truth in case["marginals"].items()])
    errors = np.concatenate([post[v].stderr for v in case["marginals"]])
    assert post.diagnostics.r_hat > 1.005 and misses.mean() < 0.02
    assert np.mean(misses <= 1.96 * errors + 1e-5) > 0.9


@pytest.mark.parametrize(
    "setting",
    [
        {"burn_in": -1},
        {"burn_in": 1.5},
        {"thin": 0},
        {"chains": 0},
        {"blocks": ["a"]},
        {"blocks": 3},
        {"proposal": 1},
    ],
)
def test_nonsense_is_refused_by_name(setting):
    with pytest.raises(ss.QueryError, match=next(iter(setting))):
        ss.MetropolisHastings(**setting)
