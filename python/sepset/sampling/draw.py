"""`Network.sample`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..evidence import Evidence, read_evidence
from ..exact import DEFAULT_EXACT, Exact
from ..method import Control, Method, check_method
from ..settings import memory_bytes, whole_number
from .methods import Auto, draw
from .sampler import Sampler, check_seed
from .samples import Samples

if TYPE_CHECKING:
    from ..network import Network


def sample(
    network: Network,
    n: int,
    evidence: Evidence | None,
    method: Method | None,
    seed: int | None,
    control: Control,
) -> Samples:
    count, found = whole_number("n", n, least=0), read_evidence(network._core, evidence)
    method = DEFAULT_EXACT if method is None else check_method(method)
    if isinstance(method, Exact):
        settings = None, check_seed(seed), float(method.time_limit), None
        raw = draw(
            network._core, count, found, ("Exact", settings, None, memory_bytes(method.memory)), control
        )
    elif isinstance(method, Sampler | Auto):
        raw = (method if seed is None else replace(method, seed=seed))._sample(
            network._core, count, found, control
        )
    else:
        raise method._unsupported("sample")
    return Samples(network, raw)
