"""Joint states drawn from a network."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import NoEstimate
from ..names import Name
from ..results import Diagnostics, Labels, Tabular

if TYPE_CHECKING:
    from .._core.sampling import RawSamples
    from ..network import Network

WEIGHT_COLUMN = "log_weight"


class Samples(Tabular):
    """`codes[i, j]` is the position, in `states[variables[j]]`, of variable j's state in sample i.

    `log_weights[i]` is ln P(x, e) / Q(x) for a sample drawn from a proposal Q; `log_weights` is None where
    all samples count alike. Frames hold the weights in a last column, "log_weight".
    """

    _sheet = "samples_sheet"

    def __init__(self, network: Network, raw: RawSamples) -> None:
        self._network = network
        self.codes, self.log_weights, self._figures = raw

    def __getstate__(self) -> dict[str, Any]:
        """The names travel in place of the network."""
        return vars(self) | {"_labels": self._labels, "_network": None}

    # Naming every variable takes as long as drawing a thousand samples, and `codes` needs no names.
    @cached_property
    def _labels(self) -> Labels:
        return self._network._all_labels

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(self._labels.states)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.variables)}

    @cached_property
    def states(self) -> dict[str, tuple[str, ...]]:
        return dict(self._labels.states)

    @property
    def diagnostics(self) -> Diagnostics:
        return Diagnostics(**self._figures)

    @property
    def weights(self) -> NDArray[np.float64]:
        """Each sample's share of the total weight."""
        if self.log_weights is None:
            return np.ones(len(self)) / len(self)
        if (heaviest := self.log_weights.max()) == -np.inf:
            raise NoEstimate("every sample has weight zero")
        weights: NDArray[np.float64] = np.exp(self.log_weights - heaviest)
        weights /= weights.sum()
        return weights

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, variable: Name) -> NDArray[np.str_]:
        """The name of a variable's state in each sample."""
        name = self._labels.find(variable)
        return np.array(self._labels.states[name])[self.codes[:, self._positions[name]]]

    def __iter__(self) -> Iterator[dict[str, str]]:
        """Each sample as a dict from variable to state."""
        for row in self.codes:
            yield {
                name: states[code]
                for (name, states), code in zip(self._labels.states.items(), row, strict=True)
            }

    def __repr__(self) -> str:
        kind = "samples" if self.log_weights is None else "weighted samples"
        return f"<{len(self)} {kind} of {len(self.variables)} variables>"

    def to_pandas(self) -> Any:
        """A pandas DataFrame with one categorical column for each variable."""
        pandas = _library("pandas")
        columns = {
            name: pandas.Categorical.from_codes(codes, states) for name, states, codes in self._columns()
        }
        return pandas.DataFrame(columns | self._weight_column(), copy=False)

    def to_polars(self) -> Any:
        """A Polars DataFrame with one Enum column for each variable."""
        polars = _library("polars")
        columns = {
            name: polars.Series(states, dtype=polars.Enum(states)).gather(codes)
            for name, states, codes in self._columns()
        }
        return polars.DataFrame(columns | self._weight_column())

    def to_arrow(self) -> Any:
        """An Arrow table with one dictionary column for each variable."""
        from ..arrow import state_array, to_table

        columns = {name: state_array(codes, states) for name, states, codes in self._columns()}
        return to_table(columns | self._weight_column())

    def _columns(self) -> Iterator[tuple[str, list[str], NDArray[Any]]]:
        for (name, states), codes in zip(self._labels.states.items(), self.codes.T, strict=True):
            yield name, list(states), codes

    def _weight_column(self) -> dict[str, Any]:
        name = WEIGHT_COLUMN
        while name in self._labels.states:
            name += "_"
        return {} if self.log_weights is None else {name: self.log_weights.copy()}


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise ImportError(f"this needs {name}: pip install {name}") from error
