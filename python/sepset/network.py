"""The network, and every question that it answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import getitem
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._core import model
from .base_network import BaseNetwork
from .errors import ModelError, QueryError
from .evidence import Evidence, read_evidence
from .exact import DEFAULT_EXACT, Exact
from .method import Control, Method, Progress, check_method, make_control
from .names import Name, Names, find_state, to_name, to_names
from .nodes import BaseNode, node_from_core
from .results import Explanation, Joint, Labels, Posterior
from .settings import Memory

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from .batch import BatchPosterior
    from .plan import Plan
    from .sampling import Samples
    from .triangulation import Triangulation


class Network(BaseNetwork[model.Network]):
    """An immutable discrete Bayesian network, built from nodes in any order. Threads may share one.

    In every call, `threads=None` uses the cores that the process may use, and `progress` is called now and
    then with the fraction done.
    """

    def __init__(self, nodes: Iterable[BaseNode], title: str = "") -> None:
        nodes = list(nodes) if isinstance(nodes, Iterable) else [nodes]
        for node in nodes:
            if not isinstance(node, BaseNode):
                raise ModelError(f"a Network is built from nodes such as sepset.Node, not {node!r}")
        states = {node.name: node.states for node in nodes}
        if len(states) < len(nodes):
            repeated = Counter(node.name for node in nodes).most_common(1)[0][0]
            raise ModelError(f"the name {repeated!r} is repeated")
        states_of = states.__getitem__
        self._core = model.Network(
            (node._to_core(states_of) for node in nodes), to_name(str(title), ModelError)
        )

    def __repr__(self) -> str:
        return f"<Network {self.title!r} with {len(self)} variables>"

    def __len__(self) -> int:
        return self._core.size()

    def __contains__(self, variable: object) -> bool:
        return self._core.find(str(variable).encode(errors="surrogatepass")) is not None

    @property
    def title(self) -> str:
        return self._core.title()

    @property
    def variables(self) -> list[str]:
        """The names of the variables, in the order of their nodes."""
        return list(self._names)

    def states(self, variable: Name) -> list[str]:
        return self._core.states(self._id(variable))

    def parents(self, variable: Name) -> list[str]:
        """In the order of the axes of its table."""
        return self._core.parents_of(to_name(variable))

    def children(self, variable: Name) -> list[str]:
        return self._core.children_of(to_name(variable))

    def markov_blanket(self, variable: Name) -> list[str]:
        """Its parents, its children and their other parents."""
        return self._core.markov_blanket_of(to_name(variable))

    def table(self, variable: Name) -> NDArray[np.float64]:
        """A copy of its full table, shaped `(*parents, own states)`."""
        return self._core.table_of(to_name(variable))

    def node(self, variable: Name) -> BaseNode:
        """The node that rebuilds a variable, in its compact form."""
        parents = self.parents(variable)
        return node_from_core(self._core.node(self._id(variable)), parents, list(map(self.states, parents)))

    def mutilate(self, assignment: Mapping[Any, Any]) -> Network:
        """This network with the given variables cut from their parents and fixed: the do-operator."""
        if not isinstance(assignment, Mapping):
            raise QueryError(f"the assignment is a dict from variable to state, not {assignment!r}")
        fixed = [(self._id(v), find_state(to_name(v), self.states(v), s)) for v, s in assignment.items()]
        return self._from_core(self._core.mutilate(fixed))

    def to_pgmpy(self) -> Any:
        """This network as a pgmpy model."""
        from .formats import to_pgmpy

        return to_pgmpy(self)

    def to_pyagrum(self) -> Any:
        """This network as a pyAgrum model."""
        from .formats import to_pyagrum

        return to_pyagrum(self)

    def query(
        self,
        targets: Names | None = None,
        evidence: Evidence | None = None,
        *,
        method: Method = DEFAULT_EXACT,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Posterior:
        """The marginal of each target given the evidence, and ln P(e).

        With no targets the result holds every variable; `targets=[]` asks for `log_evidence` alone.
        """
        ids, labels = self._targets(targets)
        control = make_control(threads, progress, executor)
        return Posterior(
            labels, check_method(method)._query(self._core, ids, read_evidence(self._core, evidence), control)
        )

    def joint(
        self,
        targets: Names,
        evidence: Evidence | None = None,
        *,
        method: Method = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Joint:
        """The joint posterior of the targets, with axes in the order asked."""
        ids, found = self._ids(targets), read_evidence(self._core, evidence)
        raw = check_method(method)._joint(self._core, ids, found, make_control(threads, progress))
        return Joint(Labels(self._core, ids), raw)

    def probability(
        self,
        event: Evidence,
        evidence: Evidence | None = None,
        *,
        method: Method = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> float:
        """P(event | evidence). The event gives each of its variables a state or a set of states."""
        asked, found = read_evidence(self._core, event), read_evidence(self._core, evidence)
        return check_method(method)._probability(self._core, asked, found, make_control(threads, progress))

    def mpe(
        self,
        evidence: Evidence | None = None,
        *,
        method: Exact = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Explanation:
        """The most probable state of every variable, observed ones included."""
        return self._explain(None, evidence, method, make_control(threads, progress))

    def marginal_map(
        self,
        targets: Names,
        evidence: Evidence | None = None,
        *,
        method: Exact = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Explanation:
        """The most probable states of the targets, with the other variables summed out."""
        return self._explain(self._ids(targets), evidence, method, make_control(threads, progress))

    def query_batch(
        self,
        frame: Any,
        targets: Names | None = None,
        *,
        keep: Names = (),
        method: Exact = DEFAULT_EXACT,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> BatchPosterior:
        """Exact marginals for each row of a pandas, Polars or Arrow table, or a list of dicts.

        A missing cell is unobserved. A column named nearly like a variable is refused unless it is in `keep`.
        """
        from .batch import query_batch

        return query_batch(self, frame, targets, keep, method, make_control(threads, progress, executor))

    def sample(
        self,
        n: int,
        evidence: Evidence | None = None,
        *,
        method: Method | None = None,
        seed: int | None = None,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Samples:
        """Draw n joint states: from the prior, exactly from the posterior, or by the sampler given."""
        from .sampling import sample

        return sample(self, n, evidence, method, seed, make_control(threads, progress, executor))

    def triangulate(
        self,
        heuristic: str = "auto",
        seconds: float | None = None,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Triangulation:
        """An elimination order with its cliques, improved for as many `seconds` as it is given."""
        from .triangulation import triangulate

        return triangulate(self, heuristic, seconds, make_control(threads, progress))

    def plan(
        self,
        targets: Names | None = None,
        evidence: Evidence | None = None,
        *,
        memory: Memory = None,
        order: Names | None = None,
        balance: bool = False,
    ) -> Plan:
        """What an exact query would cost, and its dtree, without allocating any table.

        `order` is your own elimination order. `balance` lowers the dtree to logarithmic height.
        """
        from .plan import plan

        return plan(self, targets, evidence, memory, order, balance)

    def plot(self, evidence: Evidence | None = None, **options: Any) -> Any:
        """A picture of the network with its posteriors; see `sepset.plot.network` for the options."""
        from .plot import network

        return network(self, evidence, **options)

    @cached_property
    def _names(self) -> list[str]:
        return self._core.names()

    @cached_property
    def _all_labels(self) -> Labels:
        return Labels(self._core, range(len(self)))

    def _id(self, variable: Name) -> int:
        return self._core.id(to_name(variable))

    def _ids(self, variables: Names) -> list[int]:
        if type(variables) is not list and isinstance(variables, Mapping):
            raise QueryError("targets are names, not a dict; pass evidence as `evidence=`")
        return list(map(self._core.id, to_names(variables)))

    def _targets(self, targets: Names | None) -> tuple[list[int] | None, Labels]:
        if targets is None:
            return None, self._all_labels
        ids = list(dict.fromkeys(self._ids(targets)))
        return ids, Labels(self._core, ids)

    def _explain(
        self, targets: list[int] | None, evidence: Evidence | None, method: Exact, control: Control
    ) -> Explanation:
        if not isinstance(method, Exact):
            raise QueryError(f"the most probable states need method=Exact(...), not {method!r}")
        found = read_evidence(self._core, evidence)
        codes, log_probability = method._explain(self._core, targets, found, control)
        states = (self._all_labels if targets is None else Labels(self._core, targets)).states
        return Explanation(
            dict(zip(states, map(getitem, states.values(), codes), strict=True)), log_probability
        )
