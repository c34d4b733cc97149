"""Which format a name or a file's extension stands for."""

import os

from .._core.formats import Format
from ..errors import ModelError


def choose_format(file: str, format: str | None) -> Format:
    """Letter case and a final `.gz` do not count."""
    given = os.path.basename(file) if format is None else printable(str(format))
    try:
        return Format(given.lower().removesuffix(".gz").rpartition(".")[2])
    except ModelError as error:
        if format is not None:
            raise
        raise ModelError(f"{file}: its extension names no format, so pass `format`: {error}") from None


def printable(path: str | os.PathLike[str]) -> str:
    """A path for messages, valid as text whatever bytes it holds."""
    return os.fsdecode(path).encode(errors="backslashreplace").decode()
