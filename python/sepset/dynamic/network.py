"""The dynamic network, and every question that it answers."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from .._core import dynamic, dynamic_network
from ..base_network import BaseNetwork
from ..exact import DEFAULT_EXACT, Exact
from ..method import Progress, make_control
from ..names import Name, Names
from ..network import Network
from ..nodes import BaseNode
from ..settings import whole_number
from .methods import DynamicMethod
from .queries import Query
from .results import Beliefs, Path, SequenceResults
from .slices import build_core, read_nodes
from .tracker import Tracker
from .trajectories import Trajectories


class DynamicNetwork(BaseNetwork[dynamic_network.DynamicNetwork]):
    """An immutable network that repeats through time. Threads may share one.

    `initial` is the slice at step 0, and `transition` every later one; a parent there may be `Previous("x")`.
    With lags up to k, `initial` is a list of the first k slices. `static` nodes exist once, for all slices.

    Observations are a pandas, Polars or Arrow table or a list of dicts, with a row for each step from step 0.
    A cell is missing, a state, a set of states or a Likelihood. Columns in `keep` are never evidence. A call
    ending in `_batch` takes a list or a dict of sequences, or one table whose column `by` tells them apart.
    """

    def __init__(
        self,
        initial: Iterable[BaseNode] | Iterable[Iterable[BaseNode]],
        transition: Iterable[BaseNode],
        static: Iterable[BaseNode] = (),
        title: str = "",
    ) -> None:
        self._core = build_core(initial, transition, static, str(title))

    def __repr__(self) -> str:
        size = self._core.slice_size()
        statics = len(self._first) - size
        return f"<DynamicNetwork {self.title!r} with {size} variables a slice and {statics} static>"

    def __contains__(self, variable: object) -> bool:
        return variable in self._first

    @property
    def title(self) -> str:
        return self._first.title

    @property
    def variables(self) -> list[str]:
        """The names of a slice's variables in the transition's order, then those of the static ones."""
        return self._first.variables

    def states(self, variable: Name) -> list[str]:
        return self._first.states(variable)

    @property
    def initial(self) -> list[list[BaseNode]]:
        """The nodes of each initial slice."""
        variables = range(self._core.slice_size())
        return [read_nodes(self._core, step, variables) for step in range(self._core.initial_count())]

    @property
    def transition(self) -> list[BaseNode]:
        """The nodes of every later slice."""
        return read_nodes(self._core, self._core.initial_count(), range(self._core.slice_size()))

    @property
    def static(self) -> list[BaseNode]:
        """The nodes that exist once."""
        return read_nodes(self._core, 0, range(self._core.slice_size(), len(self._first)))

    @property
    def passed(self) -> list[str]:
        """The variables that later slices depend on, and the static ones: what a belief is kept over."""
        return list(map(self._first._core.name, dynamic.passed_variables(self._core)))

    def unroll(self, steps: int) -> Network:
        """The first `steps` slices as an ordinary network. "x" at step 3 is "x[3]"; static names stay."""
        return Network._from_core(self._core.unroll(whole_number("steps", steps)))

    def filter(
        self,
        observations: Any,
        targets: Names | None = None,
        *,
        keep: Names = (),
        method: DynamicMethod = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Beliefs:
        """Each step's marginals given the observations up to that step."""
        query = Query.of_one(self, observations, keep, method, make_control(threads, progress))
        return query.beliefs(targets)[0]

    def smooth(
        self,
        observations: Any,
        targets: Names | None = None,
        *,
        keep: Names = (),
        method: DynamicMethod = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Beliefs:
        """Each step's marginals given all the observations."""
        query = Query.of_one(self, observations, keep, method, make_control(threads, progress))
        return query.beliefs(targets, smooths=True)[0]

    def predict(
        self,
        observations: Any,
        steps: int = 1,
        targets: Names | None = None,
        *,
        keep: Names = (),
        method: DynamicMethod = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Beliefs:
        """The marginals of the `steps` steps that follow the observations."""
        query = Query.of_one(self, observations, keep, method, make_control(threads, progress))
        return query.beliefs(targets, horizon=whole_number("steps", steps))[0]

    def viterbi(
        self,
        observations: Any,
        *,
        keep: Names = (),
        method: Exact = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Path:
        """The most probable trajectory of all variables together, observed ones included."""
        query = Query.of_one(self, observations, keep, method, make_control(threads, progress))
        return query.path()[0]

    def filter_batch(
        self,
        sequences: Any,
        targets: Names | None = None,
        *,
        by: Name | None = None,
        keep: Names = (),
        method: DynamicMethod = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> SequenceResults[Beliefs]:
        """`filter` for many independent sequences."""
        query = Query.of_many(self, sequences, by, keep, method, make_control(threads, progress))
        return query.split(*query.beliefs(targets))

    def smooth_batch(
        self,
        sequences: Any,
        targets: Names | None = None,
        *,
        by: Name | None = None,
        keep: Names = (),
        method: DynamicMethod = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> SequenceResults[Beliefs]:
        """`smooth` for many independent sequences."""
        query = Query.of_many(self, sequences, by, keep, method, make_control(threads, progress))
        return query.split(*query.beliefs(targets, smooths=True))

    def predict_batch(
        self,
        sequences: Any,
        steps: int = 1,
        targets: Names | None = None,
        *,
        by: Name | None = None,
        keep: Names = (),
        method: DynamicMethod = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> SequenceResults[Beliefs]:
        """`predict` for many independent sequences."""
        query = Query.of_many(self, sequences, by, keep, method, make_control(threads, progress))
        horizon = whole_number("steps", steps)
        return query.split(*query.beliefs(targets, horizon=horizon), horizon)

    def viterbi_batch(
        self,
        sequences: Any,
        *,
        by: Name | None = None,
        keep: Names = (),
        method: Exact = DEFAULT_EXACT,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> SequenceResults[Path]:
        """`viterbi` for many independent sequences."""
        query = Query.of_many(self, sequences, by, keep, method, make_control(threads, progress))
        return query.split(*query.path())

    def tracker(
        self,
        targets: Names | None = None,
        *,
        method: DynamicMethod = DEFAULT_EXACT,
        threads: int | None = None,
    ) -> Tracker:
        """An online filter that has seen nothing yet."""
        return Tracker(self, targets, method, threads)

    def sample(
        self,
        steps: int,
        sequences: int | None = None,
        *,
        seed: int | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Trajectories:
        """Draw one trajectory from the prior, or several."""
        steps = whole_number("steps", steps, least=0)
        sequences = None if sequences is None else whole_number("sequences", sequences, least=0)
        seed = None if seed is None else whole_number("seed", seed, least=0, most=2**64 - 1)
        threads, progress, _ = make_control(threads, progress)
        raw = dynamic.sample(
            self._core, steps, 1 if sequences is None else sequences, seed, threads, progress
        )
        return Trajectories(self._first, raw, steps, sequences)

    @cached_property
    def _first(self) -> Network:
        return Network._from_core(self._core.variables())
