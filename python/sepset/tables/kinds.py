"""What a table file's name says about its format."""

import os
from typing import NamedTuple

from ..errors import QueryError

_FORMATS = {"csv": "csv", "txt": "csv", "tsv": "tsv", "tab": "tsv", "parquet": "parquet", "pq": "parquet"}


class Kind(NamedTuple):
    format: str
    gzipped: bool

    @property
    def delimiter(self) -> str:
        return "\t" if self.format == "tsv" else ","


def kind_of(name: str, format: str | None) -> Kind:
    """`format` overrides the extension. A name with no extension, such as a pipe's, means CSV."""
    lowered = name.lower()
    extension = os.path.splitext(lowered.removesuffix(".gz"))[1]
    key = (extension or "csv" if format is None else str(format).lower()).lstrip(".")
    if key not in _FORMATS:
        raise QueryError(
            f"{name}: {key!r} is no table format; use csv, tsv or parquet, as the extension or as the format"
        )
    return Kind(_FORMATS[key], lowered.endswith(".gz"))
