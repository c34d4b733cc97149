"""Nodes, from those of the core."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._core import model
from .base import BaseNode, Parent
from .noisy import NoisyMax
from .tables import Deterministic, Node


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
