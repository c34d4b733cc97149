from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def read(table: object, states: Sequence[Sequence[str]], /) -> NDArray[np.float64] | None: ...
