"""Trajectories drawn from a dynamic network."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..sampling.samples import Samples
from .results import unused_name

if TYPE_CHECKING:
    from .._core.sampling import RawSamples
    from ..network import Network


class Trajectories(Samples):
    """Samples whose row `sequence * steps + step` is one step of one trajectory.

    Where a number of sequences was asked for, frames end in the column "sequence".
    """

    def __init__(self, variables: Network, raw: RawSamples, steps: int, sequences: int | None) -> None:
        super().__init__(variables, raw)
        self.steps = steps
        self.sequences = 1 if sequences is None else sequences
        self._numbered = sequences is not None

    def __repr__(self) -> str:
        return f"<{self.sequences} trajectories of {len(self.variables)} variables over {self.steps} steps>"

    def _weight_column(self) -> dict[str, NDArray[Any]]:
        if not self._numbered:
            return {}
        return {
            unused_name("sequence", self._labels.states): np.repeat(np.arange(self.sequences), self.steps)
        }
