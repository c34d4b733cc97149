"""Writing model files."""

import os
import warnings
from typing import Any

from .._core import formats, model
from ..files import atomic_write
from .extensions import choose_format, printable

_NUMBERED = "UAI has no names: variables and states are written as their positions; other formats keep them"


def save(network: Any, path: str | os.PathLike[str], format: str | None) -> None:
    """`network` is the core of a static or dynamic network."""
    file = printable(path)
    chosen = choose_format(file, format)
    with atomic_write(path) as stream:
        if file.lower().endswith(".gz"):
            import gzip

            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as zipped:
                formats.write(network, chosen, zipped.write)
        else:
            formats.write(network, chosen, stream.write)
    if isinstance(network, model.Network) and chosen.loses_names_of(network):
        warnings.warn(_NUMBERED, stacklevel=3)
