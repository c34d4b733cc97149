"""The methods that answer queries from weighted particles."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._core import sampling
from ..errors import QueryError
from ..method import Control, Method
from ..network import Network
from ..settings import Memory, memory_bytes, positive_number
from .sampler import Sampler, check_seed
from .spread import spread_over

if TYPE_CHECKING:
    from .._core import model
    from .._core.sampling import RawMethod, RawSamples


def draw(
    network: model.Network, count: int, evidence: model.Evidence, method: RawMethod, control: Control
) -> RawSamples:
    threads, progress, _ = control
    spread = spread_over(control, network, None, evidence, method, count)
    return sampling.sample(network, count, evidence, method, threads, progress, spread)


class ParticleMethod(Method):
    """A method of the particle engine, which serves every call in the same way."""

    def _to_core(self) -> RawMethod:
        raise NotImplementedError

    def _query(
        self, network: model.Network, targets: list[int] | None, evidence: model.Evidence, control: Control
    ) -> model.RawAnswer:
        method = self._to_core()
        spread = spread_over(control, network, targets, evidence, method)
        return sampling.query(network, targets, evidence, method, control.threads, control.progress, spread)

    def _joint(
        self, network: model.Network, targets: list[int], evidence: model.Evidence, control: Control
    ) -> model.RawAnswer:
        return sampling.joint(network, targets, evidence, self._to_core(), control.threads, control.progress)

    def _probability(
        self, network: model.Network, event: model.Evidence, evidence: model.Evidence, control: Control
    ) -> float:
        return sampling.probability(
            network, event, evidence, self._to_core(), control.threads, control.progress
        )

    def _sample(
        self, network: model.Network, count: int, evidence: model.Evidence, control: Control
    ) -> RawSamples:
        return draw(network, count, evidence, self._to_core(), control)


@dataclass(frozen=True)
class Rejection(ParticleMethod, Sampler):
    """Logic sampling: draw from the prior, and give up a particle at its first conflict with the evidence.

    The diagnostics hold the `acceptance_rate`. `Network.sample` goes on until it has accepted n particles.
    """

    def _to_core(self) -> RawMethod:
        return "Rejection", self._settings(), None, None


@dataclass(frozen=True)
class LikelihoodWeighting(ParticleMethod, Sampler):
    """Fix the observed variables, draw the others given their parents, and weigh by the findings."""

    def _to_core(self) -> RawMethod:
        return "LikelihoodWeighting", self._settings(), None, None


@dataclass(frozen=True)
class Importance(ParticleMethod, Sampler):
    """Draw from a proposal Q and weigh by P(x, e) / Q(x).

    `proposal` is a network over variables of the same names and states, with any arcs. Observed variables
    keep their observed state, and one that it lacks is drawn from its own table. A proposal that rules out
    what the posterior allows is refused. With none, one is built from mini-buckets that fit in `memory`.
    """

    proposal: Network | None = None
    memory: Memory = None

    def __post_init__(self) -> None:
        if not isinstance(self.proposal, Network | None):
            raise QueryError(f"proposal must be a Network or None, not {self.proposal!r}")
        self._to_core()

    def _to_core(self) -> RawMethod:
        proposal = None if self.proposal is None else self.proposal._core
        return "Importance", self._settings(), proposal, memory_bytes(self.memory)


@dataclass(frozen=True)
class Auto(ParticleMethod):
    """Exact where that fits in `seconds` and `memory`, and otherwise the best estimate that they buy.

    The result's `exact` and `diagnostics.method` say which it was.
    """

    seconds: float = 10.0
    memory: Memory = None
    seed: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self._to_core()

    def _to_core(self) -> RawMethod:
        settings = None, check_seed(self.seed), positive_number("seconds", self.seconds), None
        return "Auto", settings, None, memory_bytes(self.memory)
