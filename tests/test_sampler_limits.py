"""What the samplers say where their particles, sweeps or time are too few to tell."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from networks import grid
from patience import patient
from shared_data import network_path, read_cases

import sepset as ss
from sepset.evidence import read_evidence

BINARY = ["no", "yes"]
XRAY = {"xray": "yes", "dysp": "yes"}
CHAINS = [ss.Gibbs, ss.MetropolisHastings]


def rare_cause_nodes(prior, otherwise):
    return [
        ss.Node("cause", BINARY, [1 - prior, prior]),
        ss.Node("link", BINARY, [[1 - otherwise, otherwise], [0.1, 0.9]], ["cause"]),
        ss.Node("seen", BINARY, [[1 - otherwise, otherwise], [0.2, 0.8]], ["link"]),
    ]


def rare_cause(prior, otherwise):
    return ss.Network(rare_cause_nodes(prior, otherwise))


def shared_causes(causes, findings, leak):
    """Every finding is present, and a noisy-OR of all the causes."""
    strengths = np.random.default_rng(0).uniform(0.2, 0.9, (findings, causes))
    nodes = [ss.Node(f"c{i}", BINARY, [0.95, 0.05]) for i in range(causes)]
    for j, row in enumerate(strengths):
        effects = {(f"c{i}", "yes"): strength for i, strength in enumerate(row)}
        nodes.append(ss.NoisyOr(f"f{j}", BINARY, causes=effects, leak=leak))
    return ss.Network(nodes), {f"f{j}": "yes" for j in range(findings)}


@pytest.mark.parametrize("finding", ["yes", ss.Likelihood({"yes": 1e30, "no": 0})], ids=["hard", "soft"])
@pytest.mark.parametrize("own_proposal", [False, True])
def test_a_rare_cause_that_no_particle_draws_widens_the_errors(finding, own_proposal):
    net, evidence = rare_cause(1e-9, 1e-14), {"seen": finding}
    method = ss.Importance(net, seed=0) if own_proposal else ss.LikelihoodWeighting(seed=0)
    post, truth = net.query(None, evidence, method=method), net.query(None, evidence)
    assert post["cause"]["yes"] == 0 and truth["cause"]["yes"] > 0.99
    assert 1.96 * post["cause"].stderr[1] >= truth["cause"]["yes"]
    assert post.diagnostics.ess < 2 and not post["seen"].stderr.any()
    assert truth.log_evidence - post.log_evidence < 1.96 * post.diagnostics.log_evidence_stderr
    assert net.joint(["cause", "link"], evidence, method=method).stderr.min() > 0.4


@pytest.mark.parametrize(
    "method",
    [lambda _: ss.LikelihoodWeighting(), ss.Importance, lambda net: ss.MetropolisHastings(proposal=net)],
    ids=["weighting", "own importance", "own moves"],
)
@pytest.mark.parametrize("side", [2, 40], ids=["narrow", "wide"])
def test_a_missed_cause_is_noticed_beside_any_network(method, side):

    net, evidence = grid(side, side, beside=rare_cause_nodes(1e-9, 1e-9))
    evidence["seen"], truth = "yes", 0.72 / (0.72 + 0.8 + 1)
    post = net.query("cause", evidence, method=replace(method(net), samples=20_000, seed=0))
    assert post["cause"]["yes"] == 0 and post.diagnostics.converged is False
    assert truth < 2.5 * post["cause"].stderr[1]


COIN = ss.Node("coin", BINARY, [0.5, 0.5])


def test_chance_among_many_cells_is_no_missed_mode():
    dice = [ss.Node(name, range(500), np.full(500, 1 / 500)) for name in "ab"]
    method = ss.Importance(ss.Network([COIN]), samples=15_000_000, seed=0)
    assert ss.Network([COIN, *dice]).joint(["a", "b"], method=method).diagnostics.converged is None


def test_no_second_opinion_squares_the_states_of_a_noisy_max():
    spread = np.full(65_536, 2**-16)
    net = ss.Network([COIN, ss.NoisyMax("level", range(len(spread)), {("coin", "yes"): spread})])
    post = net.query(method=ss.Importance(ss.Network([COIN]), samples=20_000, seed=0))
    assert abs(post["level"][0] - 0.5) < 5 * post["level"].stderr[0]


def test_a_proposal_that_neglects_a_state_is_noticed_without_evidence():
    fair, bent = (ss.Network([ss.Node("coin", BINARY, [1 - p, p])]) for p in (0.5, 1e-12))
    assert fair.query(method=ss.Importance(bent, seed=0))["coin"].stderr[1] > 0.25


def test_a_bare_probability_is_refused_where_the_samples_are_worthless():
    with pytest.raises(ss.NoEstimate, match=r"100000 samples of LikelihoodWeighting are worth about 1,"):
        rare_cause(1e-9, 1e-14).probability(
            {"cause": "yes"}, {"seen": "yes"}, method=ss.LikelihoodWeighting(seed=0)
        )
    with pytest.raises(ss.NoEstimate, match="samples of Gibbs are worth"):
        ss.example("asia").probability({"either": "yes"}, XRAY, method=ss.Gibbs(blocks=False, seed=0))


def test_importance_sees_a_cause_beyond_the_range_of_its_messages():
    net = rare_cause(1e-300, 1e-305)
    post, truth = (net.query("cause", {"seen": "yes"}, method=m) for m in (ss.Importance(seed=0), ss.Exact()))
    assert post["cause"]["yes"] == pytest.approx(truth["cause"]["yes"], abs=1e-3)
    assert post.log_evidence == pytest.approx(truth.log_evidence, abs=1e-9)


def test_weighting_stands_in_for_a_proposal_that_cannot_be_ready_in_time():
    net, evidence = grid(150, 150)
    hurried, weighted = (
        net.sample(10, evidence, method=method, seed=0)
        for method in (ss.Importance(seconds=1e-3), ss.LikelihoodWeighting())
    )
    assert np.array_equal(hurried.codes, weighted.codes)


def test_a_rare_finding_that_hides_nothing_keeps_narrow_errors():
    net = ss.Network(
        [ss.Node("a", BINARY, [0.5, 0.5]), ss.Node("b", BINARY, [[1, 1e-12], [1, 3e-12]], ["a"])]
    )
    for seed in range(20):
        assert net.query("a", {"b": "yes"}, method=ss.LikelihoodWeighting(seed=seed))["a"].stderr[0] < 0.002


@pytest.mark.parametrize("sampler", CHAINS)
@pytest.mark.parametrize("sweeps", [1, 2, 2.01, 3, 8])
def test_short_chains_never_count_as_converged(sampler, sweeps):
    net, settings = ss.example("asia"), {"samples": round(1000 * sweeps), "chains": 1000, "seed": 0}
    figures = net.query(None, XRAY, method=sampler(**settings)).diagnostics
    assert not figures.converged and np.isnan(figures.r_hat) == (sweeps < 4)
    assert net.query("either", XRAY, method=sampler(blocks=False, **settings))["either"].stderr[0] > 0.3


@pytest.mark.parametrize("chains", [1, 2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_a_few_chains_in_one_trap_do_not_count_as_converged(chains, seed):
    method = ss.Gibbs(samples=4000, chains=chains, blocks=False, seed=seed)
    figures = ss.example("asia").query("either", XRAY, method=method).diagnostics
    assert not figures.converged and figures.ess <= chains


@pytest.mark.parametrize("leak", [0, 0.01])
@pytest.mark.parametrize("method", [ss.Gibbs, ss.Auto])
@patient
def test_planning_leaves_time_to_sample_on_dense_noisy_networks(method, leak, slack=1):
    net, evidence = shared_causes(100, 40, leak)
    post = net.query(None, evidence, method=method(seconds=slack, seed=0))
    # The causes are alike, and 40 findings call for more of them than the prior's five.
    assert 6 < sum(post[f"c{i}"]["yes"] for i in range(100)) < 12


@patient
def test_auto_estimates_within_its_errors_where_exact_does_not_fit(data, slack=1):
    case = json.loads((data / "hard" / "linkage_14.json").read_text(encoding="utf-8"))
    net = ss.load(data / "hard" / "linkage_14.uai.gz")
    post = net.query(None, case["evidence"], method=ss.Auto(0.5 * slack, "20kB", seed=0))
    held = [
        (abs(np.asarray(post[variable]) - truth) <= 5 * post[variable].stderr + 1e-6).all()
        for variable, truth in case["marginals"].items()
    ]
    assert not post.exact and np.mean(held) > 0.9


@patient
def test_auto_without_time_still_reaches_rare_evidence_and_names_impossible_evidence(slack=1):
    method = ss.Auto(1e-9 * slack, seed=0)
    assert rare_cause(1e-30, 0).query("cause", {"seen": "yes"}, method=method)["cause"]["yes"] == 1
    with pytest.raises(ss.ImpossibleEvidence):
        rare_cause(0, 0).query("cause", {"seen": "yes"}, method=method)


GROWTH = """
import json, re, sys, sepset as ss
def kilobytes(field): return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
net, evidence = ss.load(sys.argv[1]), json.loads(sys.argv[2])
before = kilobytes("VmRSS")
net.sample(1000, evidence, method=ss.Exact(memory="4MB"), seed=0)
print(kilobytes("VmHWM") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.measures_memory
def test_exact_draws_stay_within_their_memory(data):
    evidence = json.dumps(read_cases(data, "link")["leaves"][0]["evidence"])
    growth = subprocess.check_output([sys.executable, "-c", GROWTH, network_path(data, "link"), evidence])
    assert int(growth) < (4 + 8) * 1024


def test_a_share_of_burn_in_may_be_any_kind_of_number():
    net = ss.example("asia")
    first, second = (
        net.query("lung", XRAY, method=ss.Gibbs(share, samples=20_000, blocks=False, seed=0))["lung"]["yes"]
        for share in (0.5, np.float32(0.5))
    )
    assert first == second


def test_evidence_survives_the_way_to_a_worker():
    given = {"xray": ss.Likelihood({"yes": 0.8, "no": 0.1}), "dysp": "no"}
    evidence = read_evidence(ss.example("asia")._core, given)
    assert pickle.loads(pickle.dumps(evidence)).findings() == [(6, 0, [0.8, 0.1]), (7, 1, [])]
