"""One unseen chain with sensors, which has passes of its own, against the unrolled network."""

import numpy as np
import pytest
from dynamic_reference import assert_beliefs, hidden_markov

import sepset as ss


def random_chain(rng, states, sensors):
    def slice_of(parents):
        def table(shape, count):
            rows = rng.dirichlet(np.ones(count), shape) * (rng.random((*shape, count)) > 0.15)
            rows[..., 0] += 0.05
            return rows / rows.sum(axis=-1, keepdims=True)

        chain = ss.Node("x", range(states), table((states,) * len(parents), states), parents)
        return [ss.Node(f"y{i}", range(2 + i), table((states,), 2 + i), ["x"]) for i in range(sensors)] + [
            chain
        ]

    return ss.DynamicNetwork(slice_of([]), slice_of([ss.Previous("x")]))


def blurred(rng, sensors, dbn, truth, blurs):
    row = {}
    for name in sensors:
        weights = ss.Likelihood({state: 5 * rng.random() for state in dbn.states(name)})
        row[name] = [truth[name], truth[name], None, {truth[name], "0"}, weights][rng.integers(5) * blurs]
    return {name: cell for name, cell in row.items() if cell is not None}


def unrolled(rows):
    return {f"{name}[{step}]": cell for step, row in enumerate(rows) for name, cell in row.items()}


@pytest.mark.parametrize("states", [1, 2, 3, 4, 5, 8, 9, 17, 33, 59])
@pytest.mark.parametrize(
    ("sensors", "steps", "blurs"), [(0, 3, 1), (1, 1, 1), (1, 129, 1), (2, 140, 0), (3, 260, 1)]
)
def test_every_call_agrees_with_the_unrolled_network(states, sensors, steps, blurs):
    rng = np.random.default_rng([states, sensors])
    dbn = random_chain(rng, states, sensors)
    rows = [blurred(rng, dbn.variables[:-1], dbn, truth, blurs) for truth in dbn.sample(steps, seed=0)]
    posterior = dbn.unroll(steps + 2).query(evidence=unrolled(rows))

    def expected(part):
        return {name: [np.asarray(posterior[f"{name}[{t}]"]) for t in part] for name in dbn.variables}

    for targets in (None, dbn.variables[:1], []):
        assert_beliefs(dbn.smooth(rows, targets), expected(range(steps)), posterior.log_evidence)
        assert_beliefs(dbn.predict(rows, 2, targets), expected([steps, steps + 1]), posterior.log_evidence)
    tracker = dbn.tracker()
    tracked = [tracker.update(row) for row in rows]
    filtered = {name: [np.asarray(now[name]) for now in tracked] for name in dbn.variables}
    assert_beliefs(dbn.filter(rows), filtered, posterior.log_evidence)

    network, path = dbn.unroll(steps), dbn.viterbi(rows)
    assert path.log_probability == pytest.approx(network.mpe(unrolled(rows)).log_probability, abs=1e-9)
    chosen = {f"{name}[{t}]": state for name in path for t, state in enumerate(path[name])}
    weights = [
        cell.weights[chosen[name]] if isinstance(cell, ss.Likelihood) else chosen[name] in cell
        for name, cell in unrolled(rows).items()
    ]
    reached = network.query([], chosen).log_evidence + np.log(np.array(weights, float)).sum()
    assert reached == pytest.approx(path.log_probability, abs=1e-9)


def test_a_batch_has_impossible_sequences_and_some_that_leave_the_range_of_doubles():
    dbn = hidden_markov([0.5, 0.5], np.eye(2), [[0.9, 0.1, 0], [0.1, 0.9, 0]])
    zero, one, never = ({"y": state} for state in range(3))
    sequences = [[zero] * 3, [zero] * 2000 + [one] * 2001, [one] * 200 + [never, one], [], [one]] * 5
    smoothed, paths = dbn.smooth_batch(sequences, threads=2), dbn.viterbi_batch(sequences, threads=2)
    assert smoothed.impossible.tolist() == paths.impossible.tolist() == [False, False, True, False, False] * 5
    np.testing.assert_allclose(smoothed[20]["x"], [[729 / 730, 1 / 730]] * 3)
    np.testing.assert_allclose(smoothed[21]["x"], [[0.1, 0.9]] * 4001)
    assert (set(paths[20]["x"]), set(paths[21]["x"]), paths[24]["x"]) == ({"0"}, {"1"}, ["1"])
    with pytest.raises(ss.ImpossibleEvidence, match="step 200"):
        smoothed[22]


@pytest.mark.parametrize("states", [3, 11])
def test_a_left_to_right_chain_whose_early_states_fade_past_the_range_of_doubles(states):
    moves = 0.5 * (np.eye(states) + np.eye(states, k=1))
    moves[-1, -1] = 1
    rng, steps = np.random.default_rng(states), 1500
    dbn = hidden_markov(np.eye(states)[0], moves, rng.dirichlet(np.ones(4), states))
    rows = [blurred(rng, ["y"], dbn, truth, 1) for truth in dbn.sample(steps, seed=0)]
    network = dbn.unroll(steps)
    posterior, smoothed = network.query(evidence=unrolled(rows)), dbn.smooth(rows)
    assert smoothed.log_evidence == pytest.approx(posterior.log_evidence, abs=1e-9)
    tracker = dbn.tracker()
    tracked = [tracker.update(row) for row in rows]
    for name in "xy":
        expected = [np.asarray(posterior[f"{name}[{t}]"]) for t in range(steps)]
        np.testing.assert_allclose(smoothed[name], expected, rtol=1e-9, atol=1e-305)
        expected = [np.asarray(now[name]) for now in tracked]
        np.testing.assert_allclose(dbn.filter(rows, name)[name], expected, rtol=1e-9, atol=1e-305)
    best = network.mpe(unrolled(rows)).log_probability
    assert dbn.viterbi(rows).log_probability == pytest.approx(best, abs=1e-9)


def passes_in_logarithms(start, moves, emitted):
    """The filtered and the smoothed marginals, and ln P(e). `emitted` is indexed [step][state]."""
    with np.errstate(divide="ignore"):
        start, moves, emitted = np.log(start), np.log(moves), np.log(emitted)
    forward, backward = [start + emitted[0]], [np.zeros(len(start))]
    for ahead, behind in zip(emitted[1:], emitted[:0:-1], strict=True):
        forward.append(np.logaddexp.reduce(forward[-1][:, None] + moves) + ahead)
        backward.append(np.logaddexp.reduce(moves + behind + backward[-1], axis=1))
    products = np.array(forward), np.add(forward, backward[::-1])
    marginals = [np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)) for logs in products]
    return *marginals, np.logaddexp.reduce(forward[-1])


@pytest.mark.parametrize("seed", range(40))
def test_sparse_chains_with_tiny_entries_and_evidence_that_turns(seed):
    rng = np.random.default_rng(seed)
    states, steps = rng.choice([2, 3, 4, 7, 12, 40]), 700

    def entries(*shape):
        return rng.random(shape) * 10.0 ** -(
            rng.integers(0, 280, shape) * (rng.random(shape) < seed % 4 / 10)
        )

    moves = entries(states, states) * (rng.random((states, states)) < 1.5 / states) + np.eye(states)
    emissions = entries(states, 4) ** [1, 1, 0.1, 1] * (rng.random((states, 4)) > seed % 3 / 10) + [
        1,
        0,
        0,
        0,
    ]
    emissions[0] += 1e-3
    tables = [
        t / t.sum(axis=-1, keepdims=True) for t in (entries(states), np.triu(moves, -(seed % 2)), emissions)
    ]
    symbols = np.repeat(rng.integers(4, size=steps), rng.choice([1, 1, 200], steps))[:steps]
    filtered, smoothed, log_evidence = passes_in_logarithms(*tables[:2], tables[2].T[symbols])
    dbn, rows = hidden_markov(*tables), [{"y": symbol} for symbol in symbols.tolist()]
    for found, expected in (dbn.filter(rows, ["x"]), filtered), (dbn.smooth(rows, ["x"]), smoothed):
        np.testing.assert_allclose(found["x"], expected, rtol=1e-7, atol=1e-320)
        assert found.log_evidence == pytest.approx(log_evidence, rel=1e-12)


def test_a_sequence_that_has_drifted_can_still_be_impossible():
    dbn = hidden_markov([0.5, 0.5], np.eye(2), [[0.9, 0.1, 0, 0], [0.1, 0.8, 0.1, 0]])
    assert dbn.filter([{"y": 0}] * 2000 + [{"y": 2}])["x"][-1].tolist() == [0, 1]
    with pytest.raises(ss.ImpossibleEvidence, match="step 2000"):
        dbn.smooth([{"y": 0}] * 2000 + [{"y": 3}, {"y": 0}])
