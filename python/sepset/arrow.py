"""Arrow arrays made straight from memory.

`pyarrow.array` would first import pandas, which takes longer than most commands.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def number_array(values: NDArray[Any], present: NDArray[np.bool_] | None = None) -> Any:
    """Null where `present` is False."""
    values = np.ascontiguousarray(values)
    bitmap = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [bitmap, pa.py_buffer(values)]
    )


def text_array(texts: Sequence[str]) -> Any:
    encoded = [text.encode() for text in texts]
    offsets = np.array([0, *accumulate(map(len, encoded))], np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def state_array(codes: NDArray[Any], states: Sequence[str]) -> Any:
    """A dictionary array of states, null where the code is negative."""
    present = codes >= 0 if codes.dtype.kind == "i" else None
    indices = number_array(codes.astype(np.min_scalar_type(-len(states))), present)
    return pa.DictionaryArray.from_arrays(indices, text_array(states))


def to_table(columns: Mapping[str, Any]) -> Any:
    """Each column is a NumPy array of numbers, or anything that Arrow takes."""
    arrays = [number_array(c) if isinstance(c, np.ndarray) else c for c in columns.values()]
    return pa.Table.from_arrays(arrays, list(columns))
