"""Particles drawn on an executor. The core cuts the work into tasks and adds up their results in order."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from .._core import sampling
from ..method import Control

if TYPE_CHECKING:
    from .._core.model import Evidence, Network
    from .._core.sampling import RawMethod, Spread


def _run_task(work: bytes, seed: int, first: int, last: int) -> list[bytes]:
    count, network, targets, evidence, method, threads = pickle.loads(work)
    return sampling.run_task(count, network, targets, evidence, method, threads, seed, first, last)


def spread_over(
    control: Control,
    network: Network,
    targets: list[int] | None,
    evidence: Evidence,
    method: RawMethod,
    count: int | None = None,
) -> Spread | None:
    """What the core calls to reach the executor, or None without one.

    With a `count` the tasks draw part of that many samples, and otherwise estimate the targets. Each has one
    thread unless told otherwise.
    """
    executor = control.executor
    if executor is None:
        return None

    def spread(seed: int, total: int, size: int, take: Callable[[bytes], bool]) -> None:
        from ..cluster import ordered_map

        work = pickle.dumps((count, network, targets, evidence, method, control.threads or 1))
        firsts = range(0, total, size)
        tasks = ((work, seed, first, min(first + size, total)) for first in firsts)
        # Without an end in sight, most queued tasks would only be cancelled.
        in_flight = 256 if firsts[-1] < size * 2**20 else 64
        with closing(ordered_map(executor, _run_task, tasks, in_flight=in_flight)) as results:
            for parts in results:
                if not all(map(take, parts)):
                    return

    return spread
