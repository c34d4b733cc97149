import itertools
import math
import pickle

import numpy as np
import pytest

import sepset as ss


def chain_of(matrix):
    return ss.MarkovChain(range(len(matrix)), matrix)


def random_matrix(seed, size, zeros):
    rng = np.random.default_rng(seed)
    matrix = (0.05 + rng.random((size, size))) * (rng.random((size, size)) >= zeros)
    matrix[np.arange(size), rng.integers(size, size=size)] += 0.1
    return matrix / matrix.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("size", [1, 2, 7, 9, 17, 66, 203, 430])
def test_distributions_match_linear_algebra(size):
    matrix = random_matrix(size, size, 0.3)
    chain = chain_of(matrix)
    for steps in [0, 1, 2, 5, 1001]:
        np.testing.assert_allclose(chain.distribution(0, steps), np.linalg.matrix_power(matrix, steps)[0])
    limit = np.asarray(chain.stationary())
    np.testing.assert_allclose(limit @ matrix, limit, rtol=1e-12)
    np.testing.assert_allclose(chain.distribution(np.full(size, 1 / size), 10**18), limit, rtol=1e-12)


def test_sparse_chains_get_the_answer_or_the_reason():
    seen = set()
    for seed in range(300):
        matrix = random_matrix(seed, 5, 0.9)
        chain, moduli = chain_of(matrix), np.linalg.eigvals(matrix)
        if np.isclose(moduli, 1).sum() > 1:
            seen.add("reducible")
            for call in (chain.stationary, chain.mixing_time):
                with pytest.raises(ss.QueryError, match="reducible"):
                    call()
            continue
        limit = np.asarray(chain.stationary())
        np.testing.assert_allclose(limit @ matrix, limit, atol=1e-14)
        if (period := np.isclose(abs(moduli), 1).sum()) > 1:
            seen.add("periodic")
            with pytest.raises(ss.QueryError, match=f"period {period},"):
                chain.mixing_time()
            continue
        steps = chain.mixing_time(0.01)
        before, after = (
            abs(np.linalg.matrix_power(matrix, t) - limit).sum(1).max() / 2 for t in (steps - 1, steps)
        )
        assert before > 0.01 >= after
        seen.add("mixing")
    assert len(seen) == 3


def test_a_slow_chain_has_its_closed_form():
    rate = 1e-9
    chain = chain_of([[1 - rate, rate], [rate, 1 - rate]])
    assert chain.mixing_time() == pytest.approx(math.log(0.5) / math.log1p(-2 * rate), rel=1e-6)
    assert chain_of([[1]]).mixing_time() == 0


def test_two_wells_behind_a_barrier_beyond_the_range_of_doubles():
    size = 301
    matrix = np.zeros((size, size))
    for state in range(size - 1):
        matrix[state, state + 1], matrix[state + 1, state] = (1e-4, 0.4) if state < 150 else (0.4, 1e-4)
    matrix += np.diag(1 - matrix.sum(axis=1))
    order = np.random.default_rng(0).permutation(size)
    limit = ss.MarkovChain(order, matrix[np.ix_(order, order)]).stationary()
    assert [limit[0], limit[300]] == pytest.approx([(1 - 1e-4 / 0.4) / 2] * 2)


def test_threads_change_no_bit():
    chain = chain_of(random_matrix(0, 450, 0.5))
    assert chain.stationary(threads=1) == chain.stationary(threads=3)
    assert chain.distribution(0, 5000, threads=1) == chain.distribution(0, 5000, threads=3)


def test_a_long_walk_has_its_closed_form():
    size, rng = 450, np.random.default_rng(0)
    up, down = rng.uniform(0.1, 0.5, (2, size - 1))
    matrix = np.diag(up, 1) + np.diag(down, -1)
    weights = np.cumprod([1, *(up / down)])
    limit = chain_of(matrix + np.diag(1 - matrix.sum(axis=1))).stationary()
    np.testing.assert_allclose(limit, weights / weights.sum(), rtol=1e-12)


def test_a_chain_that_forgets_fast_keeps_its_tiny_probabilities():
    chain = chain_of([[0.5, 0.25, 0.25], [0, 0.5, 0.5], [0, 0.25, 0.75]])
    for steps in 60, 999, 1070:
        assert chain.distribution(0, steps)[0] == pytest.approx(0.5**steps, rel=1e-9, abs=5e-324)
    leaking = chain_of([[1, 1e-20], [0, 1]])
    assert leaking.distribution(0, 10**18)[1] == pytest.approx(-math.expm1(-0.01))


@pytest.mark.parametrize("size", [5, 12])
def test_paths_follow_the_matrix(size):
    matrix = random_matrix(1, size, 0.3)
    chain = chain_of(matrix)
    path = chain.sample(100_000, 3, seed=0)
    assert (len(path), path[0]) == (100_000, "3")
    assert (
        path == pickle.loads(pickle.dumps(chain)).sample(100_000, "3", seed=0) != chain.sample(100_000, 3, 1)
    )
    counts = np.zeros((size, size))
    for a, b in itertools.pairwise(path):
        counts[int(a), int(b)] += 1
    visits = counts.sum(axis=1, keepdims=True)
    assert (abs(counts - visits * matrix) <= 5 * np.sqrt(visits * matrix * (1 - matrix))).all()


def test_short_paths_follow_the_start_and_the_matrix():
    matrix, paths = random_matrix(2, 70, 0.3), 20_000
    chain = chain_of(matrix)
    drawn = np.array([chain.sample(34, matrix[0], seed) for seed in range(paths)], dtype=int)
    assert matrix[drawn[:, :-1], drawn[:, 1:]].all()
    for step in 0, 1, 33:
        truth = np.linalg.matrix_power(matrix, step + 1)[0]
        counts = np.bincount(drawn[:, step], minlength=70)
        assert (abs(counts - paths * truth) <= 5 * np.sqrt(paths * truth)).all()


@pytest.mark.parametrize("laziness", [0, 0.9, 1 - 1e-13])
def test_steps_end_early_only_where_they_change_nothing(laziness):
    matrix = laziness * np.eye(200) + (1 - laziness) * random_matrix(3, 200, 1)
    start = np.random.default_rng(0).dirichlet(np.ones(200))
    truth = start @ np.linalg.matrix_power(matrix, 90)
    np.testing.assert_allclose(chain_of(matrix).distribution(start, 90), truth, rtol=1e-13)


def test_rows_and_starts_may_be_dicts():
    chain = ss.MarkovChain(["sun", "rain"], {"rain": {"sun": 1}, "sun": [0.75, 0.25]})
    assert dict(chain.distribution({"rain": 1}, 2)) == {"sun": 0.75, "rain": 0.25}
    assert chain.distribution(chain.stationary(), 1)["sun"] == pytest.approx(0.8)


@pytest.mark.parametrize(
    "transition",
    [[[1, 0]], [[0.5, 0.4], [0, 1]], [[2, -1], [0, 1]], [[math.nan, 1], [0, 1]], {"a": [1, 0]}, None],
)
def test_a_bad_matrix_is_refused(transition):
    with pytest.raises(ss.ModelError):
        ss.MarkovChain(["a", "b"], transition)


def test_bad_questions_are_refused():
    chain = chain_of([[0.5, 0.5], [0.1, 0.9]])
    for start in ["2", [1], [0.2, 0.2], [2, -1], None, {"0": "x"}]:
        with pytest.raises(ss.QueryError):
            chain.distribution(start, 1)
    with pytest.raises(ss.QueryError, match="steps"):
        chain.distribution(0, -1)
    with pytest.raises(ss.QueryError, match="epsilon"):
        chain.mixing_time(1)
    with pytest.raises(ss.TooExpensive):
        chain.sample(10**15, 0)
