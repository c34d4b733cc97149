"""Lists of nodes, to and from the slices of the core."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from .._core import dynamic_network, model
from ..errors import ModelError
from ..nodes import BaseNode, Parent, node_from_core
from .previous import Previous


def _listed(what: str, nodes: Any) -> list[Any]:
    if not isinstance(nodes, Iterable) or isinstance(nodes, str):
        raise ModelError(f"{what} must be a list of nodes, not {nodes!r}")
    return list(nodes)


def _nodes(what: str, nodes: Any) -> list[BaseNode]:
    listed = _listed(what, nodes)
    for node in listed:
        if not isinstance(node, BaseNode):
            raise ModelError(f"{what} must hold nodes such as sepset.Node, not {node!r}")
    return listed


def build_core(initial: Any, transition: Any, static: Any, title: str) -> dynamic_network.DynamicNetwork:
    first = _listed("initial", initial)
    if not first or isinstance(first[0], BaseNode):
        first = [first]
    slices = [_nodes("initial", nodes) for nodes in first]
    later, fixed = _nodes("transition", transition), _nodes("static", static)
    states = {node.name: node.states for node in (*later, *fixed)}

    def convert(where: str, nodes: list[BaseNode]) -> list[model.RawNode]:
        def states_of(parent: Parent) -> Sequence[str]:
            return states[parent.name] if isinstance(parent, Previous) else own[parent]

        # A table is read against its own slice, so that the core can say which states differ between slices.
        own = states | {node.name: node.states for node in nodes}
        try:
            return [node._to_core(states_of) for node in nodes]
        except ModelError as error:
            raise ModelError(f"in {where}: {error}") from None

    return dynamic_network.DynamicNetwork(
        [convert(f"initial slice {step}", nodes) for step, nodes in enumerate(slices)],
        convert("the transition", later),
        convert("the static nodes", fixed),
        title,
    )


def read_nodes(core: dynamic_network.DynamicNetwork, step: int, variables: range) -> list[BaseNode]:
    network = core.slice(step)
    nodes = []
    for variable in variables:
        origins = core.parents(step, variable)
        parents = [Previous(network.name(v), lag) if lag else network.name(v) for v, lag in origins]
        nodes.append(node_from_core(network.node(variable), parents, [network.states(v) for v, _ in origins]))
    return nodes
