"""Every long call under Ctrl-C, beside other threads, across a fork and under a memory cap; and no growth.

SEPSET_STRESS multiplies the rounds.
"""

import contextlib
import os
import random
import signal
import sys
import threading
import time
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from networks import grid
from workloads import is_same, workloads

import sepset as ss

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and reads /proc")
ROUNDS = int(os.environ.get("SEPSET_STRESS", "1"))


@pytest.fixture(scope="module")
def answers():
    """Each call's answer on one thread, and the seconds that it took."""
    found = {}
    for name, call in workloads(threads=1).items():
        start = time.perf_counter()
        found[name] = call(), time.perf_counter() - start
    return found


def succeeds_in_child(work):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(300)
        try:
            os._exit(0 if work() else 1)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def mapped_and_resident_bytes():
    return [int(pages) * resource.getpagesize() for pages in Path("/proc/self/statm").read_text().split()[:2]]


def is_interrupted(call, delay):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, delay)
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        return True
    finally:
        signal.signal(signal.SIGALRM, previous)
    return False


def test_the_call_after_ctrl_c_is_right(answers):
    rng, interrupted = random.Random(0), 0
    for _ in range(ROUNDS):
        for name, call in workloads().items():
            expected, seconds = answers[name]
            interrupted += is_interrupted(call, rng.uniform(1e-4, seconds / 2))
            assert is_same(call(), expected), name
    assert interrupted > 0


def test_threads_share_a_model(answers):
    for _ in range(ROUNDS):
        calls = workloads()
        names = [name for name in calls for _ in range(2)]
        with ThreadPoolExecutor(4) as pool:
            for name, found in zip(
                names, pool.map(lambda name, calls=calls: calls[name](), names), strict=True
            ):
                assert is_same(found, answers[name][0]), name


def changing_queries(net, count, seed):
    rng, names = random.Random(seed), net.variables
    for _ in range(count):
        evidence = {name: rng.choice("ab") for name in rng.sample(names, rng.randrange(5))}
        evidence[rng.choice(names)] = ss.Likelihood({"a": rng.random(), "b": 1})
        method = ss.Exact(rng.choice([None, rng.randrange(10**6, 10**7)]))
        yield net.query(rng.sample(names, 2), evidence, method=method).log_evidence


def test_threads_share_the_cached_plans():
    net = grid(5, 5)[0]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda seed: list(changing_queries(net, 300 * ROUNDS, seed)), [0, 0, 1, 1]))
    assert found[::2] == found[1::2] == [list(changing_queries(net, 300 * ROUNDS, seed)) for seed in (0, 1)]


def test_a_child_forked_beside_busy_threads_is_right(answers):
    calls, net, done = workloads(), grid(5, 5)[0], threading.Event()
    expected = list(changing_queries(net, 50, 0))

    def repeat(work):
        while not done.is_set():
            work()

    with ThreadPoolExecutor(2) as pool:
        busy = [
            pool.submit(repeat, work) for work in (calls["exact"], lambda: list(changing_queries(net, 50, 1)))
        ]
        try:
            for name in [*calls] * ROUNDS:
                assert succeeds_in_child(
                    lambda name=name: (
                        is_same(calls[name](), answers[name][0])
                        and list(changing_queries(net, 50, 0)) == expected
                    )
                ), name
        finally:
            done.set()
    assert [future.result() for future in busy] == [None, None]


@pytest.mark.measures_memory
def test_a_memory_cap_gives_an_answer_or_a_typed_error():
    """The caps lie on both sides of what a thread's stack takes, so some threads cannot start."""
    rng, net = random.Random(0), ss.example("asia")
    expected = net.query().to_dict()

    def run_capped(call, megabytes):
        limits = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(
            resource.RLIMIT_AS, (mapped_and_resident_bytes()[0] + int(megabytes * 2**20), limits[1])
        )
        with contextlib.suppress(ss.TooExpensive, MemoryError):
            call()
        resource.setrlimit(resource.RLIMIT_AS, limits)
        return net.query().to_dict() == expected

    for name, call in [*workloads(threads=4).items()] * ROUNDS:
        megabytes = rng.choice([0, 8, 16]) + 3 * rng.random()
        assert succeeds_in_child(partial(run_capped, call, megabytes)), (name, megabytes)


@pytest.mark.measures_memory
@pytest.mark.parametrize(("side", "count"), [(3, 10_000), (7, 2000)])
def test_changing_queries_do_not_grow_the_process(side, count):
    net = grid(side, side)[0]
    sum(changing_queries(net, 1000, 0))
    before = mapped_and_resident_bytes()[1]
    sum(changing_queries(net, count * ROUNDS, 1))
    assert mapped_and_resident_bytes()[1] - before < 2**20
