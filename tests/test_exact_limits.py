"""Plans, memory budgets, time limits and interruption."""

import math
import os
import signal
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest

import sepset as ss


def grid(rows, columns, seed=0):
    """Each cell depends on the cells above it and to its left; the evidence is on the far corner."""
    rng = np.random.default_rng(seed)
    nodes = []
    for i, j in np.ndindex(rows, columns):
        parents = [f"{a},{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        nodes.append(ss.Node(f"{i},{j}", ["a", "b"], rng.dirichlet([2, 2], [2] * len(parents)), parents))
    return ss.Network(nodes), {nodes[-1].name: "a"}


def flat(post):
    return np.concatenate([np.asarray(marginal) for marginal in post.values()])


def test_the_second_order_gives_the_lower_tree():
    net = ss.example("six")
    tall, low = (net.plan(evidence={"F": "yes"}, order=list(order)) for order in ("EDCBA", "DCEBA"))
    assert (tall.order, low.order) == (list("EDCBA"), list("DCEBA"))
    assert (tall.dtree.height, low.dtree.height) == (5, 4)
    assert sorted(name for cutset in low.dtree.cutsets for name in cutset) == list("ABCDE")
    assert low.dtree.root.context == ()


def test_an_order_with_a_repeated_or_unknown_name_is_refused():
    for order in (["A", "A"], ["Z"]):
        with pytest.raises(ss.QueryError):
            ss.example("six").plan(order=order)


@pytest.mark.parametrize("balance", [False, True])
def test_cutsets_and_contexts_follow_their_definitions(balance):
    net, _ = grid(5, 6)
    nodes = net.plan(balance=balance).dtree.nodes
    below = []
    for node in nodes:
        below.append([node.factor] if node.factor else [f for child in node.children for f in below[child]])
    assert sorted(below[-1]) == sorted(net.variables)

    def mentioned(factors):
        return {v for factor in factors for v in (factor, *net.parents(factor))}

    for node, factors in zip(nodes, below, strict=True):
        assert set(node.context) == mentioned(factors) & mentioned(set(net.variables) - set(factors))
        cluster = (
            {v for c in node.children for v in nodes[c].context} if node.children else mentioned(factors)
        )
        assert set(node.cutset) == cluster - set(node.context)


def test_balancing_makes_the_height_logarithmic():
    net, _ = grid(1, 1024)
    assert net.plan(order=net.variables).dtree.height >= 1000
    balanced = net.plan(order=net.variables, balance=True).dtree
    assert balanced.height <= 3 * math.log2(1024)
    assert max(map(len, balanced.contexts)) <= 2


def test_less_memory_costs_more_work_and_gives_the_same_answer():
    net, evidence = grid(12, 12)
    full, expected = net.plan(evidence=evidence), flat(net.query(evidence=evidence))
    for memory in (full.peak_bytes // 2, full.peak_bytes // 4, 20_000):
        plan = net.plan(evidence=evidence, memory=memory)
        assert plan.peak_bytes <= memory
        assert full.operations <= plan.operations
        np.testing.assert_allclose(
            flat(net.query(evidence=evidence, method=ss.Exact(memory))), expected, atol=1e-12
        )


@pytest.mark.parametrize("shape", [(1, 2000), (3, 30)])
def test_linear_space_stays_polynomial(shape):
    net, evidence = grid(*shape)
    assert net.plan(evidence=evidence, memory=1).peak_bytes <= 200 * len(net)
    post = net.query(evidence=evidence, method=ss.Exact(memory=1, time_limit=60))
    np.testing.assert_allclose(flat(post), flat(net.query(evidence=evidence)), atol=1e-12)


def test_a_budget_below_linear_space_is_no_cliff():
    net, evidence = grid(5, 600)
    assert net.plan(evidence=evidence, memory=10_000).operations < 30 * net.plan(evidence=evidence).operations


def test_the_process_ends_cleanly_while_a_daemon_thread_queries():
    script = """
import threading, time, sepset as ss
net = ss.example("asia")
threading.Thread(target=lambda: [net.query() and None for _ in iter(int, 1)], daemon=True).start()
time.sleep(0.05)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def test_a_hopeless_query_is_refused_with_its_estimate():
    net, evidence = grid(70, 70)
    with pytest.raises(ss.TooExpensive, match=r"operations.*time limit"):
        net.query(evidence=evidence)
    assert net.query(["1,1"]).exact


def test_a_joint_too_large_to_hold_is_refused():
    net, _ = grid(1, 40)
    with pytest.raises(ss.TooExpensive, match="entries"):
        net.joint(net.variables)


def test_the_time_limit_ends_a_run():
    net, evidence = grid(24, 24)
    with pytest.raises(ss.TooExpensive, match="time limit"):
        net.query(evidence=evidence, method=ss.Exact("1MB", time_limit=0.2))


def test_ctrl_c_stops_a_long_query():
    net, evidence = grid(26, 26)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            net.query(evidence=evidence, method=ss.Exact("4MB", time_limit=1e6))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert net.query(["0,0"]).exact


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_child_can_use_threads():
    net, evidence = grid(17, 17)
    expected = flat(net.query(evidence=evidence, threads=2))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        signal.alarm(60)
        os._exit(int(not np.array_equal(flat(net.query(evidence=evidence, threads=2)), expected)))
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    "settings", [{"memory": -1}, {"memory": "lots"}, {"time_limit": 0}, {"time_limit": math.nan}]
)
def test_nonsense_settings_are_refused_by_name(settings):
    with pytest.raises(ss.QueryError, match=next(iter(settings))):
        ss.Exact(**settings)


def test_findings_below_the_evidence_do_not_widen_the_plan():
    """Together, 400 symptoms tie all 60 diseases into one clique; each alone is easy."""
    rng = np.random.default_rng(0)
    priors = rng.uniform(0.05, 0.3, 60)
    strengths = [{int(d): rng.random() for d in rng.choice(60, 5, replace=False)} for _ in range(400)]
    net = ss.Network(
        [ss.Node(f"d{i}", [0, 1], [1 - p, p]) for i, p in enumerate(priors)]
        + [
            ss.NoisyOr(f"s{i}", [0, 1], {(f"d{d}", 1): q for d, q in s.items()})
            for i, s in enumerate(strengths)
        ]
    )
    for d, q in strengths[0].items():
        priors[d] = priors[d] * (1 - q) / (1 - priors[d] * q)
    assert net.plan(evidence={"s0": 0}).operations < 1e8
    post = net.query(evidence={"s0": 0})
    absent = [math.prod(1 - priors[d] * q for d, q in s.items()) for s in strengths[1:]]
    np.testing.assert_allclose([post[f"s{i}"][0] for i in range(400)], [1, *absent], rtol=1e-10)
    np.testing.assert_allclose([post[f"d{i}"][1] for i in range(60)], priors, rtol=1e-10)


def test_a_switch_that_takes_a_wide_network_apart():
    """Each cell of a 50 x 50 grid listens either upward or leftward, as one switch says."""
    rng, size = np.random.default_rng(0), 50
    sides = {"up": [], "left": []}
    nodes = [ss.Node("switch", ["up", "left", "never"], [0.4, 0.6, 0])]
    for i, j in np.ndindex(size, size):
        name, parents = f"{i},{j}", [f"{i - 1},{j}", f"{i},{j - 1}"]
        up, left = rng.dirichlet([9, 9], (2, 2))
        if min(i, j) == 0:
            cells = [ss.Node(name, [0, 1], up[0])] * 3
        else:
            table = np.stack(np.broadcast_arrays(up[:, None], left[None, :], up[:, None] * 0 + 0.5))
            cells = [ss.Node(name, [0, 1], table, ["switch", *parents])]
            cells += [ss.Node(name, [0, 1], up, parents[0]), ss.Node(name, [0, 1], left, parents[1])]
        for model, cell in zip((nodes, *sides.values()), cells, strict=True):
            model.append(cell)
    evidence = {node.name: ss.Likelihood({0: 1, 1: rng.uniform(0.9, 1.1)}) for node in nodes[1:]}
    alone = [ss.Network(side) for side in sides.values()]
    answers = [side.query(evidence=evidence) for side in alone]
    weights = np.array([0.4, 0.6]) * np.exp([answer.log_evidence for answer in answers])

    net = ss.Network(nodes)
    post = net.query(evidence=evidence)
    assert post.log_evidence == pytest.approx(math.log(weights.sum()), abs=1e-9)
    expected = np.concatenate([weights, [0], weights @ [flat(answer) for answer in answers]]) / weights.sum()
    np.testing.assert_allclose(flat(post), expected, atol=1e-10)
    best = max(
        math.log(p) + side.mpe(evidence).log_probability for p, side in zip([0.4, 0.6], alone, strict=True)
    )
    assert net.mpe(evidence).log_probability == pytest.approx(best, abs=1e-8)


def test_a_noisy_max_too_wide_to_split_is_refused_and_can_be_sampled():
    states = np.arange(30_000)
    cause = ss.Node("cause", ["no", "yes"], [0.75, 0.25])
    effect = ss.NoisyMax("effect", states, causes={("cause", "yes"): states == 7}, leak=states == 0)
    net = ss.Network([cause, effect])
    with pytest.raises(ss.TooExpensive, match="noisy-MAX node with 30000 states"):
        net.query()
    method = ss.LikelihoodWeighting(samples=2000, seed=0)
    assert net.query("cause", {"effect": 7}, method=method)["cause"]["yes"] == pytest.approx(1)
