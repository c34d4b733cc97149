"""What every kind of node has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from .._core import model
from ..errors import ModelError
from ..names import Name, find_state, is_name, state_tuple, to_name

# A parent is a name or, in a dynamic network, a `Previous`. Its str() names it to the core and in messages.
Parent: TypeAlias = Any
StatesOf: TypeAlias = Callable[[Parent], Sequence[str]]


def as_parent(parent: Parent) -> Parent:
    return to_name(parent, ModelError) if type(parent) is str or is_name(parent) else parent


def _is_list(values: object) -> TypeGuard[Iterable[Any]]:
    """Whether these are several things in an order."""
    if type(values) in (list, tuple):
        return True
    return isinstance(values, Iterable) and not isinstance(values, str | set | frozenset)


def is_labelled(axis: Any) -> bool:
    """Whether a pandas index holds labels, and not just the positions that pandas gives by default."""
    return type(axis).__name__ != "RangeIndex"


def _as_mapping(table: Any) -> Any:
    """A labelled pandas Series as a dict; anything else as it is."""
    return dict(table.items()) if hasattr(table, "iloc") and is_labelled(table.index) else table


class BaseNode:
    """A variable: its name, states and parents."""

    def __init__(self, name: Name, states: Iterable[Name], parents: Iterable[Parent] | Name) -> None:
        self.name = to_name(name, ModelError)
        if not _is_list(states):
            raise self._error(f"states must be a list of names, not {states!r}")
        self.states = state_tuple([to_name(state, ModelError) for state in states])
        self.parents = tuple(map(as_parent, parents if _is_list(parents) else self._listed(parents)))

    def _listed(self, parents: Any) -> Iterable[Parent]:
        if not isinstance(parents, set | frozenset):
            return () if parents is None else [parents]
        if len(parents) > 1:
            raise self._error("parents must be a list: their order gives the axes of the table")
        return parents

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {list(self.states)}, parents={list(self.parents)})"

    def _to_core(self, states_of: StatesOf) -> model.RawNode:
        """This node for the core. `states_of` raises KeyError for an unknown parent."""
        try:
            parent_states = list(map(states_of, self.parents))
        except (KeyError, TypeError):
            # The core refuses the unknown parent, and suggests the nearest name, before it reads any table.
            distribution: tuple[Any, ...] = ("table", [])
        else:
            distribution = self._distribution(parent_states)
        return self.name, self.states, tuple(map(str, self.parents)), distribution

    def _distribution(self, parent_states: list[Sequence[str]]) -> tuple[Any, ...]:
        raise NotImplementedError

    def _error(self, reason: str) -> ModelError:
        return ModelError(f"node {self.name!r}: {reason}")

    def _find(self, variable: Parent, states: Sequence[str], state: object) -> int:
        try:
            return find_state(str(variable), states, state, ModelError)
        except ModelError as error:
            raise self._error(str(error)) from None

    def _numbers(self, values: Any, shape: tuple[int, ...], what: str) -> NDArray[np.float64]:
        try:
            array = np.asarray(values, dtype=np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise self._error(f"{what} must be numbers in the shape {shape}: {error}") from None
        if array.shape != shape:
            raise self._error(f"{what} has the shape {array.shape}, expected {shape}")
        return array

    def _row(self, row: Any, what: str) -> NDArray[np.float64]:
        """A distribution over this node's states, from a list or by label."""
        if isinstance(row := _as_mapping(row), Mapping):
            placed = {self._find(self.name, self.states, state): value for state, value in row.items()}
            if not len(placed) == len(row) == len(self.states):
                raise self._error(f"{what} needs one entry for each of the states {list(self.states)}")
            row = [placed[i] for i in range(len(placed))]
        return self._numbers(row, (len(self.states),), what)
