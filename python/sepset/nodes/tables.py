"""Nodes that are given a row for each state of their parents."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._core import plain_table
from ..names import Name, is_name
from .base import BaseNode, Parent, is_labelled


class _TableNode(BaseNode):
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
            dict(zip(frame.index, rows, strict=True)) if self.parents and is_labelled(frame.index) else rows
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
        if (plain := plain_table.read(table, [*parent_states, self.states])) is not None:
            return "table", plain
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
