"""Nodes with independent causes."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from ..names import Name
from .base import BaseNode, Parent, as_parent


class NoisyMax(BaseNode):
    """The strongest of the states that independent causes produce. States run from absent upward.

    `causes` maps (parent, state) to the distribution that this cause alone produces, free of the leak;
    unlisted states have no effect. `leak` is the distribution with no cause present. `strongest_first` says
    that the states run the other way, as GeNIe lists them.
    """

    def __init__(
        self,
        name: Name,
        states: Iterable[Name],
        causes: Mapping[tuple[Parent, Any], Any],
        leak: Any = None,
        *,
        strongest_first: bool = False,
    ) -> None:
        if not isinstance(causes, Mapping) or not all(isinstance(k, tuple) and len(k) == 2 for k in causes):
            raise ModelError(f"node {name!r}: causes must be a dict keyed by (parent, state)")
        super().__init__(name, states, dict.fromkeys(as_parent(parent) for parent, _ in causes))
        self.causes = dict(causes)
        self.leak = leak
        self.strongest_first = strongest_first

    def _effect(self, value: Any, what: str) -> NDArray[np.float64]:
        return self._row(value, what)

    def _distribution(self, parent_states: list[Sequence[str]]) -> tuple[Any, ...]:
        width = len(self.states)
        absent = (np.arange(width) == (width - 1 if self.strongest_first else 0)).astype(np.float64)
        starts = list(itertools.accumulate(map(len, parent_states), initial=0))
        axis_of = {parent: axis for axis, parent in enumerate(self.parents)}
        effects = np.tile(absent, (starts[-1], 1))
        listed = set()
        for (parent, state), value in self.causes.items():
            axis = axis_of[as_parent(parent)]
            row = starts[axis] + self._find(parent, parent_states[axis], state)
            if row in listed:
                raise self._error(f"the cause {parent}={state} is repeated")
            listed.add(row)
            effects[row] = self._effect(value, f"the effect of {parent}={state}")
        leak = absent if self.leak is None else self._effect(self.leak, "the leak")
        return "noisy_max", effects, leak, self.strongest_first


class NoisyOr(NoisyMax):
    """A two-state effect, absent then present, with P(absent) = (1 - leak) * prod(1 - p) over its causes.

    `causes` maps (parent, state) to the probability p that this cause alone produces the effect.
    """

    def __init__(
        self,
        name: Name,
        states: Iterable[Name],
        causes: Mapping[tuple[Parent, Any], float],
        leak: float = 0.0,
    ) -> None:
        super().__init__(name, states, causes, leak)
        if len(self.states) != 2:
            raise self._error(f"a NoisyOr has two states, not {len(self.states)}; use NoisyMax for more")

    def _effect(self, value: Any, what: str) -> NDArray[np.float64]:
        probability = float(self._numbers(value, (), what))
        if not 0 <= probability <= 1:
            raise self._error(f"{what} must be a probability, not {probability}")
        return np.array([1 - probability, probability])
