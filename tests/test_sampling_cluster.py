"""Sampling on an executor gives the answer that it gives locally."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from brute_force import RandomModel

import sepset as ss

MODEL = RandomModel(5, size=12, zeros=0)
EVIDENCE = {"v11": "s0", "v9": ss.Likelihood(dict.fromkeys(MODEL.net.states("v9"), 0.3) | {"s0": 0.9})}


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as connected:
        yield connected


@pytest.fixture(scope="module", params=["processes", "dask"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client").get_executor()
    else:
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool


def assert_same(remote, local):
    assert remote.diagnostics.samples == local.diagnostics.samples
    assert remote.log_evidence == pytest.approx(local.log_evidence, abs=1e-12)
    for variable in local:
        np.testing.assert_allclose(remote[variable], local[variable], rtol=0, atol=1e-12)
        np.testing.assert_allclose(remote[variable].stderr, local[variable].stderr, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "method",
    [
        ss.Rejection(samples=100_001, seed=1),
        ss.LikelihoodWeighting(samples=1, seed=1),
        ss.Importance(memory=1, seed=1),
        ss.Importance(MODEL.net, seed=1),
        ss.LikelihoodWeighting(tolerance=0.001, seed=1),
    ],
)
def test_a_query_matches_the_local_one(executor, method):
    evidence = {} if method.samples == 1 else EVIDENCE
    assert_same(*(MODEL.net.query(None, evidence, method=method, executor=e) for e in (executor, None)))


@pytest.mark.parametrize("method", [None, ss.Exact(memory=1), ss.Importance(memory=1), ss.Rejection()])
def test_samples_match_the_local_ones(executor, method):
    remote, local = (
        MODEL.net.sample(30_001, EVIDENCE, method=method, seed=2, executor=e) for e in (executor, None)
    )
    assert (remote.codes == local.codes).all() and (remote.weights == local.weights).all()
    assert remote.diagnostics == local.diagnostics


def test_seconds_end_a_spread_run(executor):
    post = MODEL.net.query(None, EVIDENCE, method=ss.LikelihoodWeighting(seconds=0.1), executor=executor)
    assert post.diagnostics.samples > 0


def test_losing_a_worker_midway_changes_nothing(client):
    method, lost = ss.LikelihoodWeighting(samples=100_000_000, seed=3), []

    def lose_a_worker(fraction):
        if 0 < fraction < 1 and not lost:
            lost.append(next(iter(client.nthreads())))
            client.restart_workers(lost)

    remote = MODEL.net.query(
        None, EVIDENCE, method=method, executor=client.get_executor(), progress=lose_a_worker
    )
    assert lost
    assert_same(remote, MODEL.net.query(None, EVIDENCE, method=method))


@pytest.mark.parametrize("seed", range(10))
def test_local_samples_that_share_columns_match_remote_ones_that_do_not(seed):
    net = RandomModel(seed, size=12, zeros=0).net
    truth = next(iter(net.sample(1, seed=0)))
    seen = {"v5": truth["v5"], "v7": {truth["v7"], "s0"}}
    with ThreadPoolExecutor(1) as pool:
        for evidence, method in (None, None), (seen, ss.LikelihoodWeighting()):
            remote, local = (
                net.sample(5000, evidence, method=method, seed=1, executor=e) for e in (pool, None)
            )
            np.testing.assert_array_equal(remote.codes, local.codes)
            np.testing.assert_array_equal(remote.log_weights, local.log_weights)
