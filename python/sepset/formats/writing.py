"""Writing model files."""

import os
import warnings
from typing import Any

from .._core import formats, model
from ..files import atomic_write
from .extensions import choose_format, printable


def save(network: Any, path: str | os.PathLike[str], format: str | None) -> None:
    """`network` is the core of a static or dynamic network."""
    file = printable(path)
    chosen = choose_format(file, format)
    data = formats.serialize(network, chosen).data
    if not chosen.has_names:
        _warn_of_numbering(network)
    if file.lower().endswith(".gz"):
        import gzip

        data = memoryview(gzip.compress(data, compresslevel=6, mtime=0))
    with atomic_write(path) as stream:
        stream.write(data)


def _warn_of_numbering(network: model.Network) -> None:
    for position in range(network.size()):
        name, states = network.name(position), network.states(position)
        if name != str(position) or states != list(map(str, range(len(states)))):
            warnings.warn(
                f"UAI has no names: variables and states are written as their positions, "
                f"so {name!r} reads back as '{position}' and its state {states[0]!r} as '0'; "
                "any other format keeps them",
                stacklevel=4,
            )
            return
