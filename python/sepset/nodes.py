"""The nodes that a network is built from."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ._core import model
from .errors import ModelError
from .names import Name, find_state, is_name, state_tuple, to_name

# A parent is a name or, in a dynamic network, a `Previous`. Its str() names it to the core and in messages.
Parent: TypeAlias = Any
StatesOf: TypeAlias = Callable[[Parent], Sequence[str]]


def _as_parent(parent: Parent) -> Parent:
    return to_name(parent, ModelError) if is_name(parent) else parent


def _is_list(values: object) -> TypeGuard[Iterable[Any]]:
    """Whether these are several things in an order."""
    if type(values) in (list, tuple):
        return True
    return isinstance(values, Iterable) and not isinstance(values, str | set | frozenset)


def _is_labelled(axis: Any) -> bool:
    """Whether a pandas index holds labels, and not just the positions that pandas gives by default."""
    return type(axis).__name__ != "RangeIndex"


def _as_mapping(table: Any) -> Any:
    """A labelled pandas Series as a dict; anything else as it is."""
    return dict(table.items()) if hasattr(table, "iloc") and _is_labelled(table.index) else table


class BaseNode:
    """A variable: its name, states and parents."""

    def __init__(self, name: Name, states: Iterable[Name], parents: Iterable[Parent] | Name) -> None:
        self.name = to_name(name, ModelError)
        if not _is_list(states):
            raise self._error(f"states must be a list of names, not {states!r}")
        self.states = state_tuple([to_name(state, ModelError) for state in states])
        self.parents = tuple(map(_as_parent, parents if _is_list(parents) else self._listed(parents)))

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
        except KeyError:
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
        except (TypeError, ValueError) as error:
            raise self._error(f"{what} must be numbers in the shape {shape}: {error}") from None
        if array.shape != shape:
            raise self._error(f"{what} has the shape {array.shape}, expected {shape}")
        return array

    def _row(self, row: Any, what: str) -> NDArray[np.float64]:
        """A distribution over this node's states, from a list or by label."""
        if type(row) is not list and isinstance(row := _as_mapping(row), Mapping):
            placed = {self._find(self.name, self.states, state): value for state, value in row.items()}
            if not len(placed) == len(row) == len(self.states):
                raise self._error(f"{what} needs one entry for each of the states {list(self.states)}")
            row = [placed[i] for i in range(len(placed))]
        return self._numbers(row, (len(self.states),), what)


class _TableNode(BaseNode):
    """A node that is given a row for each state of its parents."""

    def __init__(
        self, name: Name, states: Iterable[Name], table: Any, parents: Iterable[Parent] | Name = ()
    ) -> None:
        super().__init__(name, states, parents)
        self.table = table

    def _frame_rows(self, frame: Any) -> Any:
        """The rows of a pandas table, keyed by parent states if its index has labels."""
        if len(self.parents) > 1 and set(frame.index.names) == set(names := list(map(str, self.parents))):
            frame = frame.reorder_levels(names)
        rows = [row for _, row in frame.iterrows()] if frame.ndim == 2 else list(frame)
        if not frame.index.is_unique:
            raise self._error("its table repeats a row")
        return (
            dict(zip(frame.index, rows, strict=True)) if self.parents and _is_labelled(frame.index) else rows
        )

    def _rows(self, table: Mapping[Any, Any], parent_states: list[Sequence[str]]) -> list[Any]:
        """The values of a dict keyed by parent states, last parent fastest."""
        rows = {}
        for key, value in table.items():
            labels = key if isinstance(key, tuple) else (key,)
            if len(labels) != len(self.parents):
                raise self._error(
                    f"the row {key!r} needs one state for each of the parents {list(self.parents)}"
                )
            position = tuple(map(self._find, self.parents, parent_states, labels))
            if position in rows:
                raise self._error(f"the row {key!r} is repeated")
            rows[position] = value
        ordered = []
        for position in itertools.product(*(range(len(states)) for states in parent_states)):
            if position not in rows:
                missing = tuple(states[i] for states, i in zip(parent_states, position, strict=True))
                raise self._error(f"the table has no row for {missing}")
            ordered.append(rows[position])
        return ordered


class Node(_TableNode):
    """A variable with a full table.

    `table` is a dict keyed by parent states (a tuple for several), or an array shaped
    `(*parents, own states)`. A row may be a dict keyed by own states. A pandas table is read by its labels.
    """

    def _distribution(self, parent_states: list[Sequence[str]]) -> tuple[Any, ...]:
        table, shape = self.table, (*map(len, parent_states), len(self.states))
        if type(table) is np.ndarray:
            return "table", self._numbers(table, shape, "its table")
        if hasattr(table, "iterrows"):
            table = self._frame_rows(table)
        elif hasattr(table, "to_dicts"):
            table = table.to_dicts()
        if not self.parents and not (isinstance(table, Mapping) and () in table):
            only_row = table[0] if table is not self.table and len(table) == 1 else table
            return "table", self._row(only_row, "its table")
        if isinstance(table, Mapping):
            return "table", np.array([self._row(row, "a row") for row in self._rows(table, parent_states)])
        return "table", self._numbers(self._placed(table), shape, "its table")

    def _placed(self, part: Any) -> Any:
        """Nested lists, with any labelled row put in state order."""
        if isinstance(part, (list, tuple)):
            return part if not part or is_name(part[0]) else list(map(self._placed, part))
        if getattr(part, "iloc", None) is not None and part.ndim > 1:
            raise self._error("give one DataFrame for the whole table, with the parents' states as its index")
        return self._row(part, "a row") if hasattr(part, "items") else part


class Deterministic(_TableNode):
    """A function of its parents: called like `Node`, with a state name in place of each row."""

    def _distribution(self, parent_states: list[Sequence[str]]) -> tuple[Any, ...]:
        table = self._frame_rows(self.table) if hasattr(self.table, "iloc") else self.table
        if isinstance(table, Mapping):
            outcomes = self._rows(table, parent_states)
        else:
            array = np.asarray(table, dtype=object)
            if array.shape != (shape := tuple(map(len, parent_states))):
                raise self._error(f"its table has the shape {array.shape}, expected {shape}")
            outcomes = array.ravel().tolist()
        known = {state: i for i, state in enumerate(self.states)}
        codes = [known.get(str(outcome)) for outcome in outcomes]
        return "deterministic", [
            self._find(self.name, self.states, outcome) if code is None else code
            for code, outcome in zip(codes, outcomes, strict=True)
        ]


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
        super().__init__(name, states, dict.fromkeys(_as_parent(parent) for parent, _ in causes))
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
            axis = axis_of[_as_parent(parent)]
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


def node_from_core(
    node: model.RawNode, parents: Sequence[Parent], parent_states: Sequence[Sequence[str]]
) -> BaseNode:
    """The Python node that rebuilds a node of the core."""
    name, states, _, (kind, values, *rest) = node
    shape = tuple(map(len, parent_states))
    if kind == "table":
        return Node(name, states, values.reshape(*shape, -1), parents)
    if kind == "deterministic":
        outcomes = np.array(states, dtype=object)[values].reshape(shape)
        return Deterministic(name, states, outcomes, parents)
    keys = [(parent, state) for parent, own in zip(parents, parent_states, strict=True) for state in own]
    causes = dict(zip(keys, values.reshape(-1, len(states)), strict=True))
    return NoisyMax(name, states, causes, rest[0], strongest_first=rest[1])
