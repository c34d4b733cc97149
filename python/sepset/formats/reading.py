"""Reading model files and evidence files."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING

from .._core import formats, model
from ..errors import ModelError, ParseError, QueryError
from ..network import Network
from .extensions import choose_format, printable

if TYPE_CHECKING:
    from ..dynamic import DynamicNetwork

_GZIP_MAGIC = b"\x1f\x8b"
# Past this size a zipped file is measured before any more of it is kept.
_UNZIPPED_AT_ONCE = 1 << 24


def load(
    path: str | os.PathLike[str], format: str | None = None, *, encoding: str | None = None
) -> Network | DynamicNetwork:
    """Read a model in the format that the extension names: bif, xmlbif, net, xdsl, dne, dsc, uai or json.

    A gzipped file is unzipped first. Without `encoding`, names are UTF-8 or what an XML file declares.
    """
    file = printable(path)
    data = _read_bytes(path, file, encoding)
    core = formats.parse(data, choose_format(file, format), file, encoding is not None)
    if isinstance(core, model.Network):
        return Network._from_core(core)
    from ..dynamic import DynamicNetwork

    return DynamicNetwork._from_core(core)


def load_evidence(
    path: str | os.PathLike[str],
    network: Network | None = None,
    *,
    case: int | None = None,
    encoding: str | None = None,
) -> dict[str, str]:
    """Read a UAI evidence file, as evidence for a query.

    Variables and states are named "0", "1", ..., or by their positions in `network`. A file of several cases
    needs `case`, which counts from 0.
    """
    file = printable(path)
    cases = formats.parse_evidence(_read_bytes(path, file, encoding), file)
    if (len(cases) > 1) if case is None else (case not in range(len(cases))):
        raise QueryError(
            f"{file} holds {len(cases)} cases; choose one with `case`, from 0 to {len(cases) - 1}"
        )
    pairs = cases[int(case or 0)]
    if network is None:
        return {str(variable): str(state) for variable, state in pairs}
    names = network.variables
    for variable, state in pairs:
        if variable >= len(names) or state >= len(network.states(names[variable])):
            raise QueryError(f"{file}: the network has no variable {variable} with a state {state}")
    return {names[variable]: network.states(names[variable])[state] for variable, state in pairs}


def _read_bytes(path: str | os.PathLike[str], file: str, encoding: str | None) -> bytes:
    with open(os.fspath(path), "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        _check_size(size, file)
        # A pipe has no size to check beforehand.
        data = stream.read(size or formats.MAX_FILE_BYTES + 1) if stream.peek(1) else b""
    if data.startswith(_GZIP_MAGIC):
        data = _unzip(data, file)
    if encoding is not None:
        data = _to_utf8(data, file, encoding)
    _check_size(len(data), file)
    return data


def _to_utf8(data: bytes, file: str, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise ModelError(f"unknown encoding {encoding!r}") from None
    except UnicodeError as error:
        raise ParseError(file, 0, f"the file is not {encoding} text: {error}") from None


def _unzip(data: bytes, file: str) -> bytes:
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            start = stream.read(_UNZIPPED_AT_ONCE)
            if len(start) < _UNZIPPED_AT_ONCE:
                return start
            _check_size(stream.seek(formats.MAX_FILE_BYTES + 1), file)
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ParseError(file, 0, f"the gzip data is cut short or damaged: {error}") from None


def _check_size(size: int, file: str) -> None:
    if size > formats.MAX_FILE_BYTES:
        raise ParseError(file, 0, f"the file passes the limit of {formats.MAX_FILE_BYTES} bytes, unzipped")
