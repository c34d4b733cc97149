"""The nodes that a network is built from."""

from .base import BaseNode, Parent
from .from_core import node_from_core
from .noisy import NoisyMax, NoisyOr
from .tables import Deterministic, Node

__all__ = ["BaseNode", "Deterministic", "Node", "NoisyMax", "NoisyOr", "Parent", "node_from_core"]
