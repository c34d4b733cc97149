"""What queries return."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._core.model import suggest
from .errors import QueryError
from .names import Name, find_state, state_tuple, to_name

if TYPE_CHECKING:
    from ._core.model import Network, RawAnswer
    from .display import Sheet


class UnknownKey(QueryError, KeyError):
    """A QueryError that is also a KeyError, so that results behave as mappings."""

    __str__ = Exception.__str__


@dataclass(frozen=True)
class Diagnostics:
    """How an answer was reached. Figures that do not apply to the method are None."""

    method: str
    samples: int | None = None
    seed: int | None = None
    ess: float | None = None
    acceptance_rate: float | None = None
    r_hat: float | None = None
    log_evidence_stderr: float | None = None
    lower_bound: float | None = None
    iterations: int | None = None
    converged: bool | None = None

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"Diagnostics({figures})"


class Labels:
    """The variables of a result, their states, and where each one's states start in a flat array."""

    def __init__(self, network: Network, variables: Sequence[int]) -> None:
        self.states = network.states_by_name(variables, state_tuple)

    @cached_property
    def starts(self) -> dict[str, int]:
        starts = itertools.accumulate(map(len, self.states.values()), initial=0)
        return dict(zip(self.states, starts, strict=False))

    def find(self, variable: Name) -> str:
        name = to_name(variable)
        if name not in self.states:
            raise UnknownKey(f"the result has no variable {name!r}; {suggest(name, list(self.states))}")
        return name


def _state_position(variable: str, states: Sequence[str], state: Name) -> int:
    try:
        return find_state(variable, states, state)
    except QueryError as error:
        raise UnknownKey(*error.args) from None


class Marginal(Mapping[Any, float]):
    """One variable's distribution: a mapping from state to probability, and an array in state order."""

    __slots__ = ("_errors", "_probabilities", "states", "variable")

    def __init__(
        self,
        variable: str,
        states: tuple[str, ...],
        probabilities: NDArray[np.float64],
        errors: NDArray[np.float64] | None = None,
    ) -> None:
        self.variable = variable
        self.states = states
        self._probabilities = probabilities
        self._errors = errors

    @property
    def stderr(self) -> NDArray[np.float64] | None:
        """The standard error of each probability, in state order; None unless the answer is sampled."""
        return self._errors

    def __getitem__(self, state: Name) -> float:
        return float(self._probabilities[_state_position(self.variable, self.states, state)])

    def __iter__(self) -> Iterator[str]:
        return iter(self.states)

    def __len__(self) -> int:
        return len(self.states)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._probabilities, dtype=dtype)

    def __repr__(self) -> str:
        from .display import marginal_text

        return marginal_text(self)

    def _repr_html_(self) -> str:
        from .display import marginal_html

        return marginal_html(self)


class Answer:
    """What every answer about probabilities holds: `log_evidence`, which is ln P(e), and `exact`."""

    __slots__ = ("_errors", "_figures", "_labels", "_probabilities", "exact", "log_evidence")

    def __init__(self, labels: Labels, raw: RawAnswer) -> None:
        self._labels = labels
        self._probabilities, self._errors, self.log_evidence, self.exact, self._figures = raw

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self._labels.states)

    @property
    def diagnostics(self) -> Diagnostics:
        return Diagnostics(**self._figures)


class Posterior(Answer, Mapping[Any, Marginal]):
    """A mapping from each target to its `Marginal`."""

    __slots__ = ()

    def __getitem__(self, variable: Name) -> Marginal:
        name = self._labels.find(variable)
        states, start = self._labels.states[name], self._labels.starts[name]
        span = slice(start, start + len(states))
        errors = None if self._errors is None else self._errors[span].copy()
        return Marginal(name, states, self._probabilities[span], errors)

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels.states)

    def __len__(self) -> int:
        return len(self._labels.states)

    def to_dict(self) -> dict[str, dict[str, float]]:
        """Plain dicts: `{variable: {state: probability}}`."""
        values = iter(self._probabilities.tolist())
        return {name: dict(zip(states, values, strict=False)) for name, states in self._labels.states.items()}

    def __repr__(self) -> str:
        from .display import posterior_text

        return posterior_text(self)

    def _repr_html_(self) -> str:
        from .display import posterior_html

        return posterior_html(self)


class Joint(Answer):
    """A joint distribution: index it with one state for each variable, or pass it to `np.asarray`."""

    __slots__ = ()

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """The labels of each axis, in the order of the axes."""
        return dict(self._labels.states)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self._labels.states.values()))

    @property
    def stderr(self) -> NDArray[np.float64] | None:
        """The standard error of each entry; None unless the answer is sampled."""
        return None if self._errors is None else self._errors.reshape(self.shape).copy()

    def __getitem__(self, states: Name | tuple[Name, ...]) -> float:
        key = states if isinstance(states, tuple) else (states,)
        axes = self._labels.states
        if len(key) != len(axes):
            raise UnknownKey(f"give one state for each of {list(axes)}, not {states!r}")
        position = tuple(map(_state_position, axes, axes.values(), key))
        return float(self._probabilities.reshape(self.shape)[position])

    def items(self) -> Iterator[tuple[tuple[str, ...], float]]:
        """Each combination of states with its probability, last variable fastest."""
        return zip(
            itertools.product(*self._labels.states.values()), map(float, self._probabilities), strict=True
        )

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return itertools.product(*self._labels.states.values())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._probabilities.reshape(self.shape), dtype=dtype)

    def __repr__(self) -> str:
        from .display import joint_text

        return joint_text(self)

    def _repr_html_(self) -> str:
        from .display import joint_html

        return joint_html(self)


class Tabular:
    """A result that prints as a table, and shows as one in a notebook."""

    __slots__ = ()
    _sheet: ClassVar[str]  # The function of `display` that lays it out.

    def __str__(self) -> str:
        return self._laid_out().text()

    def _repr_html_(self) -> str:
        return self._laid_out().html()

    def _laid_out(self) -> Sheet:
        from . import display

        sheet: Sheet = getattr(display, self._sheet)(self)
        return sheet


@dataclass(frozen=True)
class Explanation(Tabular):
    """The most probable `states` of some variables; `log_probability` is ln P(states, e)."""

    states: dict[str, str]
    log_probability: float
    _sheet = "explanation_sheet"
