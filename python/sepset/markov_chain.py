"""A Markov chain on named states."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import markov_chain
from .errors import ModelError, QueryError, SepsetError
from .names import Name, find_state, is_name
from .nodes import Node
from .results import Marginal
from .sampling.sampler import check_seed
from .settings import positive_number, thread_count, whole_number

Start: TypeAlias = Name | Mapping[Any, float] | ArrayLike


class MarkovChain:
    """An immutable chain on finitely many states.

    `transition` is a matrix indexed `[from, to]`, or a dict from each state to its row. A row is a list in
    state order, or a dict that leaves out the zeros. A `start` is a state or such a row.
    """

    def __init__(self, states: Iterable[Name], transition: Any) -> None:
        node = Node("transition", states, transition, parents=["state"])
        self._states = node.states
        if isinstance(transition, Mapping):
            node.table = {
                state: self._spread(row, ModelError) if isinstance(row, Mapping) else row
                for state, row in transition.items()
            }
        self._core = markov_chain.MarkovChain(self._states, node._distribution([self._states])[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return MarkovChain, (self._states, self.transition)

    def __repr__(self) -> str:
        return f"<MarkovChain with {len(self._states)} states>"

    @property
    def states(self) -> list[str]:
        return list(self._states)

    @property
    def transition(self) -> NDArray[np.float64]:
        """A copy of the matrix, indexed `[from, to]`."""
        return self._core.transition().reshape(len(self._states), -1)

    def distribution(self, start: Start, steps: int, *, threads: int | None = None) -> Marginal:
        """The distribution after `steps` steps, in time logarithmic in their number."""
        count = whole_number("steps", steps, least=0)
        return self._label(self._core.distribution(self._start(start), count, thread_count(threads)))

    def stationary(self, *, threads: int | None = None) -> Marginal:
        """The one distribution that a step leaves unchanged. Raises QueryError if there are several."""
        return self._label(self._core.stationary(thread_count(threads)))

    def mixing_time(self, epsilon: float = 0.25, *, threads: int | None = None) -> int:
        """The fewest steps that bring every start within `epsilon` of `stationary()`, in total variation.

        Raises QueryError if the chain is periodic or has several stationary distributions.
        """
        return self._core.mixing_time(positive_number("epsilon", epsilon), thread_count(threads))

    def sample(self, steps: int, start: Start, seed: int | None = None) -> list[str]:
        """A path of `steps` states that begins at `start`: item t follows `distribution(start, t)`."""
        count = whole_number("steps", steps, least=0)
        return self._core.sample(self._states, count, self._start(start), check_seed(seed))

    def _label(self, probabilities: NDArray[np.float64]) -> Marginal:
        return Marginal("state", self._states, probabilities)

    def _spread(self, row: Mapping[Any, Any], error: type[SepsetError]) -> list[Any]:
        values: list[Any] = [0.0] * len(self._states)
        for state, value in row.items():
            values[find_state("state", self._states, state, error)] = value
        return values

    def _start(self, start: Any) -> NDArray[np.float64]:
        if is_name(start):
            certain = np.zeros(len(self._states))
            certain[find_state("state", self._states, start)] = 1
            return certain
        if isinstance(start, Marginal) and start.states == self._states:
            return np.asarray(start)
        try:
            row = self._spread(start, QueryError) if isinstance(start, Mapping) else start
            return np.fromiter(map(float, row), np.float64)
        except SepsetError:
            raise
        except (TypeError, ValueError):
            raise QueryError(
                f"start must be a state or a distribution over the states, not {start!r}"
            ) from None
