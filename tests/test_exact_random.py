"""Names, axes and findings of every kind reach the exact engine, and come back, in the right places.

The engine's own paths are checked by cpp/tests/test_exact_random.cpp.
"""

import math

import numpy as np
import pytest
from brute_force import RandomModel

import sepset as ss

BUDGETS = [None, 600]
SHAPES = [
    {"size": 6},
    {"size": 12, "most_states": 2, "most_parents": 5, "zeros": 0.05},
    {"size": 5, "most_states": 11, "zeros": 0.3},
    {"size": 9, "most_states": 4, "most_parents": 4, "zeros": 0.6, "compact": 0.6},
    {"size": 8, "most_states": 6, "most_parents": 5, "zeros": 0.02, "compact": 0.1},
]


def some(model, most):
    return [model.names[i] for i in model.rng.permutation(len(model.names))[: model.rng.integers(most + 1)]]


def position(states, names):
    return tuple(int(states[name][1:]) for name in names)


def check_impossible(model, evidence, method):
    target = model.names[0]
    for call in (
        lambda: model.net.query(None, evidence, method=method),
        lambda: model.net.query([], evidence, method=method),
        lambda: model.net.joint([target], evidence, method=method),
        lambda: model.net.probability({target: "s0"}, evidence, method=method),
        lambda: model.net.mpe(evidence, method=method),
        lambda: model.net.marginal_map([target], evidence, method=method),
    ):
        with pytest.raises(ss.ImpossibleEvidence):
            call()


def check_sums(model, evidence, method, total):
    for targets in (None, some(model, 3)):
        post = model.net.query(targets, evidence, method=method)
        assert post.exact
        assert post.log_evidence == pytest.approx(math.log(total), abs=1e-9)
        assert list(post) == (model.net.variables if targets is None else targets)
        for name in post:
            np.testing.assert_allclose(
                post[name], model.marginal([name], evidence) / total, rtol=1e-9, atol=0
            )
    targets = some(model, 4)
    joint = model.net.joint(targets, evidence, method=method)
    np.testing.assert_allclose(joint, model.marginal(targets, evidence) / total, rtol=1e-9, atol=0)
    assert joint.log_evidence == pytest.approx(math.log(total), abs=1e-9)
    event = model.evidence(soft=False)
    expected = model.marginal(list(event), evidence)[position(event, event)] / total
    assert model.net.probability(event, evidence, method=method) == pytest.approx(expected, rel=1e-9, abs=0)


def check_maxima(model, evidence, method):
    targets = some(model, 4)
    for names, best in (
        (model.names, model.net.mpe(evidence, method=method)),
        (targets, model.net.marginal_map(targets, evidence, method=method)),
    ):
        table = model.marginal(names, evidence)
        assert sorted(best.states) == sorted(names)
        assert best.log_probability == pytest.approx(math.log(table.max()), abs=1e-9)
        assert table[position(best.states, names)] == pytest.approx(table.max(), rel=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_every_query_matches_enumeration(seed):
    model = RandomModel(seed, **SHAPES[seed % len(SHAPES)])
    for memory in BUDGETS:
        evidence, method = model.evidence(model.rng.random() / 2), ss.Exact(memory)
        total = model.weighted(evidence).sum()
        if total == 0:
            check_impossible(model, evidence, method)
        else:
            check_sums(model, evidence, method, total)
            check_maxima(model, evidence, method)
