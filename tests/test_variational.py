import functools
import math

import numpy as np
import pytest
from brute_force import RandomModel

import sepset as ss

BINARY = ["no", "yes"]
METHODS = [ss.LoopyBP(), ss.MeanField()]


def is_polytree(net):
    part = {name: {name} for name in net.variables}
    for child in net.variables:
        for parent in net.parents(child):
            if part[parent] is part[child]:
                return False
            merged = part[parent] | part[child]
            part.update(dict.fromkeys(merged, merged))
    return True


def polytrees(count):
    models = (RandomModel(seed, size=6, most_states=4, compact=0.5) for seed in range(count))
    return [model for model in models if is_polytree(model.net)]


@pytest.mark.parametrize("damping", [None, 0.7])
def test_propagation_is_exact_on_polytrees(damping):
    method, checked = ss.LoopyBP(damping), 0
    for model in polytrees(500):
        evidence = model.evidence(0.4)
        total = model.weighted(evidence).sum()
        if total == 0:
            with pytest.raises(ss.ImpossibleEvidence):
                model.net.query(evidence=evidence, method=method)
            continue
        post = model.net.query(evidence=evidence, method=method)
        assert (post.diagnostics.converged, post.diagnostics.iterations) == (True, 1)
        assert post.log_evidence == pytest.approx(math.log(total), abs=1e-12)
        for name in model.names:
            np.testing.assert_allclose(post[name], model.marginal([name], evidence) / total, atol=1e-12)
        targets = ["v4", "v1", "v3"]
        joint = model.marginal(targets, evidence) / total
        np.testing.assert_allclose(model.net.joint(targets, evidence, method=method), joint, atol=1e-12)
        event = {"v4": "s0", "v1": {"s0", f"s{model.counts[1] - 1}"}}
        truth = joint[0, sorted({0, model.counts[1] - 1})].sum()
        assert model.net.probability(event, evidence, method=method) == pytest.approx(truth, abs=1e-12)
        checked += 1
    assert checked > 40


def test_compact_tables_give_the_messages_of_their_full_tables():
    for seed in range(60):
        model = RandomModel(seed, size=8, compact=0.8, zeros=0.05)
        net, evidence = model.net, model.evidence()
        if model.weighted(evidence).sum() == 0:
            continue
        full = ss.Network(ss.Node(v, net.states(v), net.table(v), net.parents(v)) for v in net.variables)
        compact, expanded = (n.query(evidence=evidence, method=ss.LoopyBP()) for n in (net, full))
        for name in model.names:
            np.testing.assert_allclose(compact[name], expanded[name], atol=1e-5)


def textbook_propagation(net, evidence):
    """Damped flooding on the factor graph of the full tables."""
    scopes = {v: [*net.parents(v), v] for v in net.variables}
    findings = {v: np.array([evidence.get(v, s) == s for s in net.states(v)], float) for v in net.variables}
    messages = {(f, v): np.ones(len(net.states(v))) for f, scope in scopes.items() for v in scope}

    def belief(v, without=None):
        product = findings[v] * np.prod(
            [m for (f, u), m in messages.items() if u == v and f != without] or [1], axis=0
        )
        return product / product.sum()

    for _ in range(80):
        for (f, v), old in messages.items():
            inputs = [x for axis, u in enumerate(scopes[f]) if u != v for x in (belief(u, f), [axis])]
            new = np.einsum(net.table(f), range(len(scopes[f])), *inputs, [scopes[f].index(v)])
            messages[f, v] = 0.2 * old + 0.8 * new / new.sum()
    return {v: belief(v) for v in net.variables}


@pytest.mark.parametrize("seed", range(4))
def test_loops_reach_the_textbook_fixed_point(seed):
    net, evidence = RandomModel(seed, size=8, most_states=6, zeros=0, compact=0).net, {"v7": "s0", "v5": "s0"}
    assert not is_polytree(net)
    for damping in None, 0.5:
        post = net.query(evidence=evidence, method=ss.LoopyBP(damping))
        for name, belief in textbook_propagation(net, evidence).items():
            np.testing.assert_allclose(post[name], belief, atol=1e-6)


def test_mean_field_bound_is_finite_and_below_the_truth():
    gaps = []
    for seed in range(300):
        model = RandomModel(seed, zeros=0.25, compact=0.5)
        evidence = model.evidence(0.4)
        total = model.weighted(evidence).sum()
        if total == 0:
            with pytest.raises(ss.ImpossibleEvidence):
                model.net.query(evidence=evidence, method=ss.MeanField())
            continue
        post = model.net.query(evidence=evidence, method=ss.MeanField())
        assert post.diagnostics.converged
        gaps.append(math.log(total) - post.diagnostics.lower_bound)
        assert -1e-12 <= gaps[-1] < math.inf
        for name in evidence:
            assert not np.asarray(post[name])[model.marginal([name], evidence) == 0].any()
    assert np.median(gaps) < 0.1


def test_mean_field_reaches_the_best_product_of_two_marginals():
    table = np.array([[0.9, 0.1], [0.3, 0.7]])
    net = ss.Network([ss.Node("a", BINARY, [0.6, 0.4]), ss.Node("b", BINARY, table, ["a"])])
    post = net.query(evidence={"b": ss.Likelihood({"no": 0.5, "yes": 2})}, method=ss.MeanField())
    grid = np.linspace(1e-6, 1 - 1e-6, 1500)
    q = np.stack([1 - grid, grid], axis=1)
    entropy = -(q * np.log(q)).sum(axis=1)
    bounds = q @ np.log(table * [[0.6], [0.4]] * [0.5, 2]) @ q.T + entropy[:, None] + entropy
    assert post.log_evidence == pytest.approx(bounds.max(), abs=1e-5)
    assert post["a"]["yes"] == pytest.approx(grid[bounds.max(axis=1).argmax()], abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_findings_beyond_the_range_of_doubles(method):
    signs = [ss.Node(f"x{i}", BINARY, [[0.9, 0.1], [0.1, 0.9]], ["c"]) for i in range(4001)]
    net = ss.Network([ss.Node("c", BINARY, [0.5, 0.5]), *signs])
    post = net.query(["c"], {f"x{i}": BINARY[i >= 2000] for i in range(4001)}, method=method)
    assert post["c"]["yes"] == pytest.approx(0.9)
    assert post.log_evidence == pytest.approx(2000 * math.log(0.09) + math.log(0.5))


@pytest.mark.parametrize(("method", "slack"), [(ss.LoopyBP(), 1e-9), (ss.MeanField(), 0.3)])
def test_noisy_or_with_hundreds_of_parents(method, slack):
    causes = [ss.Node(f"d{i}", BINARY, [0.99, 0.01]) for i in range(300)]
    effect = ss.NoisyOr("f", BINARY, causes={(c.name, "yes"): 0.3 for c in causes}, leak=0.1)
    post = ss.Network([*causes, effect]).query(evidence={"f": "yes"}, method=method)
    assert -1e-9 <= math.log(1 - 0.9 * 0.997**300) - post.log_evidence < slack


@pytest.mark.parametrize("method", [ss.LoopyBP, ss.MeanField])
def test_a_run_cut_short_says_so(method):
    model = RandomModel(3, size=10, most_parents=4, zeros=0, compact=0)
    evidence = {"v9": "s0", "v8": "s0"}
    short = model.net.query(evidence=evidence, method=method(max_iterations=1))
    assert (short.diagnostics.iterations, short.diagnostics.converged, short.exact) == (1, False, False)
    assert model.net.query(evidence=evidence, method=method()).diagnostics.converged
    with pytest.raises(ss.NoEstimate, match="did not converge in 1 iterations"):
        model.net.probability({"v0": "s0"}, evidence, method=method(max_iterations=1))


@pytest.mark.parametrize("method", METHODS)
def test_a_loop_does_not_hide_impossible_evidence(method):
    coins = [ss.Node(name, BINARY, [0.5, 0.5]) for name in "abc"]
    differ = [ss.Deterministic(p, BINARY, [BINARY, BINARY[::-1]], list(p)) for p in ("ab", "bc", "ac")]
    with pytest.raises(ss.ImpossibleEvidence):
        ss.Network(coins + differ).query(evidence={node.name: "yes" for node in differ}, method=method)


def large_family(seed):
    """The network, evidence, and the weighted joint table. The last parent is sometimes observed."""
    rng = np.random.default_rng(seed)
    shape = [(2,) * 11, (37, 41), (5, 7, 3, 9), (300, 2, 2), (3, 2, 130), (19, 18, 5)][seed % 6]
    table = rng.random(shape) * (rng.random(shape) > seed % 5 // 3 * 0.01)
    table[..., 0] += 0.01
    table /= table.sum(axis=-1, keepdims=True)
    priors = [rng.dirichlet(np.ones(count)) for count in shape[:-1]]
    nodes = [ss.Node(axis, range(len(prior)), prior) for axis, prior in enumerate(priors)]
    child = len(nodes)
    net = ss.Network([*nodes, ss.Node(child, range(shape[-1]), table, list(range(child)))])
    weights = rng.random(shape[-1]) if seed % 4 else np.eye(shape[-1])[1]
    evidence = {child: ss.Likelihood(dict(enumerate(weights))) if seed % 4 else 1}
    if seed % 7 < 2:
        evidence[child - 1] = 1
        priors[-1] = priors[-1] * np.eye(shape[-2])[1]
    return net, evidence, functools.reduce(np.multiply.outer, [*priors, weights]) * table


@pytest.mark.parametrize("seed", range(60))
def test_large_tables(seed):
    net, evidence, joint = large_family(seed)
    axes = set(range(joint.ndim))
    post = net.query(evidence=evidence, method=ss.LoopyBP())
    assert post.log_evidence == pytest.approx(math.log(joint.sum()), abs=1e-12)
    for axis in axes:
        np.testing.assert_allclose(post[axis], joint.sum(tuple(axes - {axis})) / joint.sum(), atol=1e-13)

    fit = net.query(evidence=evidence, method=ss.MeanField(tolerance=1e-12))
    marginals = [np.asarray(fit[axis]) for axis in axes]
    product = functools.reduce(np.multiply.outer, marginals)
    held = product > 0
    assert joint[held].all()
    assert fit.log_evidence == pytest.approx(product[held] @ np.log(joint[held] / product[held]), abs=1e-11)
    for axis in axes:
        others = functools.reduce(
            np.multiply.outer, [m * 0 + 1 if i == axis else m for i, m in enumerate(marginals)]
        )
        with np.errstate(divide="ignore"):
            best = np.exp((others * np.log(np.where(others > 0, joint, 1))).sum(tuple(axes - {axis})))
        np.testing.assert_allclose(marginals[axis], best / best.sum(), atol=1e-9)


@pytest.mark.parametrize(
    "setting",
    [{"damping": 1}, {"damping": -0.1}, {"damping": "0"}, {"tolerance": math.nan}, {"max_iterations": 0}],
)
def test_nonsense_is_refused_by_name(setting):
    with pytest.raises(ss.QueryError, match=next(iter(setting))):
        ss.LoopyBP(**setting)
