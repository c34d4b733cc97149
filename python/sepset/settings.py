"""Checks on the settings of methods, which refuse nonsense by name."""

import math
import re
from numbers import Real
from typing import Any, TypeAlias

from .errors import QueryError

Memory: TypeAlias = int | str | None

_LARGEST = 2**63 - 1


def memory_bytes(memory: Memory) -> int | None:
    """Bytes from a number or a string such as "64MB". MB is 10**6 bytes and MiB is 2**20."""
    if memory is None:
        return None
    size: object = memory
    if isinstance(memory, str) and (
        match := re.fullmatch(r"\s*(\d+\.?\d*(?:e\d{1,2})?|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", memory.lower())
    ):
        number, prefix, binary = match.groups()
        size = float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " ")
    if isinstance(size, bool) or not isinstance(size, Real) or not float(size) >= 1:
        raise QueryError(
            f'memory must be a positive number of bytes or a size such as "64MB", not {memory!r}'
        )
    return int(min(float(size), 2.0**62))


def whole_number(name: str, value: Any, least: int = 1, most: int = _LARGEST) -> int:
    """`value` as an int; a float such as 1e6 counts if it is whole."""
    is_number = type(value) is int or (isinstance(value, Real) and not isinstance(value, bool))
    if not is_number or not least <= value <= most or value % 1:
        limits = f"of at least {least}" if most >= _LARGEST else f"from {least} to {most}"
        raise QueryError(f"{name} must be a whole number {limits}, not {value!r}")
    return int(value)


def positive_number(name: str, value: Any, *, finite: bool = True) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not float(value) > 0
        or (finite and math.isinf(value))
    ):
        raise QueryError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def thread_count(threads: Any) -> int | None:
    return None if threads is None else whole_number("threads", threads, most=1024)
