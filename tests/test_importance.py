"""Importance sampling, from a given proposal and from mini-buckets, and Auto."""

import math

import numpy as np
import pytest
from brute_force import RandomModel
from patience import patient
from shared_data import network_path, read_cases

import sepset as ss

BINARY = ["no", "yes"]
XRAY = {"xray": "yes", "dysp": "yes"}


def hellinger(post, marginals):
    return np.mean(
        [np.linalg.norm(np.sqrt(post[v]) - np.sqrt(m)) / math.sqrt(2) for v, m in marginals.items()]
    )


def grid(side, seed=0):
    """Each node has those above and to its left as parents, and the last row is observed."""
    rng, nodes = np.random.default_rng(seed), []
    for i, j in np.ndindex(side, side):
        parents = [f"{a},{b}" for a, b in [(i - 1, j), (i, j - 1)] if min(a, b) >= 0]
        nodes.append(ss.Node(f"{i},{j}", BINARY, rng.dirichlet([0.7, 0.7], [2] * len(parents)), parents))
    return ss.Network(nodes), {f"{side - 1},{j}": "yes" for j in range(side)}


def test_the_mutilated_network_as_proposal_is_likelihood_weighting():
    net, evidence = ss.example("asia"), {"bronc": "yes", "xray": "yes"}
    weighted = net.sample(5000, evidence, method=ss.LikelihoodWeighting(), seed=4)
    proposed = net.sample(5000, evidence, method=ss.Importance(net.mutilate(evidence)), seed=4)
    assert (weighted.codes == proposed.codes).all()
    np.testing.assert_allclose(weighted.log_weights, proposed.log_weights, atol=1e-12)


def test_the_weight_of_two_findings_is_the_product_of_their_probabilities():
    net = ss.Network([
        ss.Node("a", BINARY, [0.3, 0.7]),
        ss.Node("b", BINARY, [[0.5, 0.5], [0.4, 0.6]], ["a"]),
        ss.Node("c", BINARY, [[0.8, 0.2], [0.999, 0.001]], ["b"]),
    ])  # fmt: skip
    evidence = {"a": "yes", "c": "yes"}
    for method in (ss.LikelihoodWeighting(), ss.Importance(net.mutilate(evidence))):
        samples = net.sample(100, evidence, method=method, seed=0)
        expected = np.where(samples["b"] == "yes", 0.7 * 0.001, 0.7 * 0.2)
        np.testing.assert_allclose(np.exp(samples.log_weights), expected, rtol=1e-12)


@pytest.mark.parametrize("seed", range(15))
def test_a_proposal_with_other_arcs_and_state_order_gives_p_over_q(seed):
    model, rng = RandomModel(seed, size=5), np.random.default_rng(seed)
    evidence = {"v2": ss.Likelihood({state: rng.random() for state in model.net.states("v2")})}
    states = {v: list(rng.permutation(model.net.states(v))) for v in model.names}
    nodes = [ss.Node("v4", states["v4"], rng.dirichlet([5] * len(states["v4"])))]
    for child, parent in zip(model.names, model.names[1:], strict=False):
        rows = rng.dirichlet([5] * len(states[child]), len(states[parent]))
        causes = {(parent, state): row for state, row in zip(states[parent], rows, strict=True)}
        noisy = ss.NoisyMax(child, states[child], causes, rows[0])
        nodes.append(noisy if rng.random() < 0.5 else ss.Node(child, states[child], rows, [parent]))
    proposal = ss.Network(nodes)
    samples = model.net.sample(400, evidence, method=ss.Importance(proposal), seed=seed)
    for row, log_weight in zip(samples, samples.log_weights, strict=True):
        target = model.weighted(evidence)[tuple(int(row[v][1:]) for v in model.names)]
        assert math.exp(log_weight) == pytest.approx(target / proposal.probability(row), rel=1e-9, abs=0)


def test_a_proposal_may_cover_only_some_variables():
    net = ss.example("asia")
    proposal = ss.Network([ss.Node("asia", net.states("asia"), [0.5, 0.5])])
    post = net.query("tub", XRAY, method=ss.Importance(proposal, seed=0))["tub"]
    assert abs(post["yes"] - net.query("tub", XRAY)["tub"]["yes"]) < 5 * post.stderr[0] < 0.05


def test_a_proposal_must_allow_what_the_posterior_allows():
    net = ss.example("asia")
    with pytest.raises(ss.QueryError, match="rules out 'lung' = 'yes'"):
        net.query(None, XRAY, method=ss.Importance(net.mutilate({"lung": "no"})))
    # Here the evidence rules that state out as well.
    post = net.query("smoke", {"either": "no"}, method=ss.Importance(net.mutilate({"lung": "no"}), seed=0))
    assert abs(post["smoke"]["yes"] - 0.9 / (0.9 + 0.99)) < 5 * post["smoke"].stderr[0] < 0.01


@pytest.mark.parametrize(
    ("name", "states", "message"),
    [
        ("smok", BINARY, "'smoke'"),
        ("smoke", ["yes", "never"], "'never'"),
        ("smoke", ["yes"], "lacks a state"),
    ],
)
def test_a_proposal_must_fit_the_network(name, states, message):
    proposal = ss.Network([ss.Node(name, states, np.ones(len(states)) / len(states))])
    with pytest.raises(ss.QueryError, match=f"proposal does not fit.*{message}"):
        ss.example("asia").query(method=ss.Importance(proposal))


def test_with_room_enough_every_weight_is_the_probability_of_the_evidence():
    net, evidence = grid(8)
    samples = net.sample(100, evidence, method=ss.Importance(), seed=0)
    np.testing.assert_allclose(samples.log_weights, net.query([], evidence).log_evidence, atol=1e-10)


@pytest.mark.parametrize("memory", [1, "30kB", "300kB"])
def test_split_buckets_give_honest_estimates(memory):
    net, evidence = grid(14)
    truth = net.query(None, evidence)
    post = net.query(None, evidence, method=ss.Importance(memory=memory, seed=0))
    assert 100 < post.diagnostics.ess < 100_000 and post.diagnostics.converged is None
    assert abs(post.log_evidence - truth.log_evidence) < 5 * post.diagnostics.log_evidence_stderr
    assert all((abs(np.asarray(post[v]) - np.asarray(truth[v])) <= 5 * post[v].stderr).all() for v in post)


@pytest.mark.parametrize("name", ["pigs", "link", "munin2"])
def test_every_leaf_observed_in_four_megabytes(data, name):
    case = read_cases(data, name)["leaves"][0]
    post = ss.load(network_path(data, name)).query(
        None, case["evidence"], method=ss.Importance(memory="4MB", seed=0)
    )
    assert hellinger(post, case["marginals"]) < 0.01


def test_auto_is_exact_where_that_fits():
    net = ss.example("asia")
    post = net.query(None, XRAY, method=ss.Auto())
    assert post.exact and post.diagnostics.method == "Exact"
    assert post.to_dict() == net.query(None, XRAY).to_dict()
    assert net.joint(["lung", "tub"], XRAY, method=ss.Auto()).exact


@patient
def test_auto_estimates_where_exact_is_hopeless(slack=1):
    net, evidence = grid(45)
    method = ss.Auto(seconds=0.6 * slack, memory="1MB")
    post = net.query("0,0", evidence, method=method)
    assert (
        not post.exact and post.diagnostics.method in ("Importance", "Gibbs") and post["0,0"].stderr.min() > 0
    )
    assert net.sample(10, evidence, method=method).log_weights.shape == (10,)


def test_a_pilot_run_prefers_weighting_to_poor_mini_buckets():
    rng = np.random.default_rng(0)
    causes = [ss.Node(f"d{i}", BINARY, [0.9, 0.1]) for i in range(16)]
    strengths = [{(f"d{i}", "yes"): rng.random() for i in range(16)} for _ in range(30)]
    net = ss.Network(causes + [ss.NoisyOr(f"f{j}", BINARY, s, leak=0.5) for j, s in enumerate(strengths)])
    evidence = {f"f{j}": "yes" for j in range(30)}
    post, weighted = (
        net.query("d0", evidence, method=method)
        for method in (ss.Importance(memory=1, seed=0), ss.LikelihoodWeighting(seed=0))
    )
    assert post.to_dict() == weighted.to_dict()


@patient
def test_auto_turns_to_gibbs_where_no_proposal_is_near(slack=1):
    rng = np.random.default_rng(0)
    causes = [ss.Node(f"d{i}", BINARY, [0.999, 0.001]) for i in range(80)]
    strengths = [{(f"d{i}", "yes"): rng.random() for i in rng.choice(80, 12)} for _ in range(70)]
    net = ss.Network(causes + [ss.NoisyOr(f"f{j}", BINARY, s, leak=0.01) for j, s in enumerate(strengths)])
    post = net.query(None, {f"f{j}": "yes" for j in range(70)}, method=ss.Auto(seconds=2 * slack, memory=1))
    assert not post.exact and post.diagnostics.method == "Gibbs"
