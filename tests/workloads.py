"""One call of every long kind, each about a tenth of a second, with an answer that repeats to the bit."""

import numpy as np
import pandas as pd
from networks import grid, ring

import sepset as ss


def marginals(post):
    return [post.log_evidence, *np.concatenate([np.asarray(marginal) for marginal in post.values()])]


def workloads(threads=2):
    """The calls by name, on models that nothing has been asked of yet. Each gives an array."""
    (wide, corner), (narrow, end), dbn = grid(17, 17), grid(4, 50), ring(8)
    rng = np.random.default_rng(0)

    def table(rows, names):
        codes = rng.integers(-1, 2, (len(names), rows))
        return pd.DataFrame(
            {v: pd.Categorical.from_codes(c, ["a", "b"]) for v, c in zip(names, codes, strict=True)}
        )

    cases, steps = table(20_000, narrow.variables[::10]), table(10_000, ["y"])
    chain = ss.MarkovChain(range(500), rng.dirichlet(np.ones(500), 500))

    def query(method):
        return lambda: marginals(wide.query(None, corner, method=method, threads=threads))

    return {
        "exact": query(ss.Exact()),
        "tight": query(ss.Exact("2MB")),
        "mpe": lambda: wide.mpe(corner, threads=threads).log_probability,
        "joint": lambda: np.asarray(wide.joint(["0,0", "16,0"], corner, threads=threads)),
        "draws": lambda: wide.sample(2000, corner, seed=0, threads=threads).codes,
        "triangulate": lambda: wide.triangulate(threads=threads).size,
        "batch": lambda: narrow.query_batch(cases, ["1,1"], threads=threads)["1,1"],
        "rejection": query(ss.Rejection(samples=500_000, seed=0)),
        "weighting": query(ss.LikelihoodWeighting(samples=500_000, seed=0)),
        "importance": query(ss.Importance(memory="1MB", samples=40_000, seed=0)),
        "gibbs": query(ss.Gibbs(samples=5000, seed=0)),
        "metropolis": query(ss.MetropolisHastings(samples=20_000, blocks=False, seed=0)),
        "propagation": lambda: np.asarray(narrow.joint(narrow.variables[:7], end, method=ss.LoopyBP())),
        "smooth": lambda: dbn.smooth(steps, threads=threads)["x0"],
        "viterbi": lambda: dbn.viterbi(steps, threads=threads).log_probability,
        "particles": lambda: dbn.filter(
            steps[:200], method=ss.ParticleFilter(20_000, seed=0), threads=threads
        )["x0"],
        "mixing": lambda: chain.mixing_time(1e-9),
    }


def is_same(found, expected):
    return np.array_equal(found, expected, equal_nan=True)
