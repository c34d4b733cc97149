"""What static and dynamic networks share."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from typing_extensions import Self

Core = TypeVar("Core")


class BaseNetwork(Generic[Core]):
    """A model that the core holds. Whatever else an instance keeps is a cache, and is not pickled."""

    _core: Core

    @classmethod
    def _from_core(cls, core: Core) -> Self:
        network = cls.__new__(cls)
        network._core = core
        return network

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_core, (self._core,)

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write it as bif, xmlbif, net, xdsl, uai or json, by default as the extension says; `.gz` zips it.

        What the format cannot hold is refused by name. A failed write leaves the old file whole.
        """
        from .formats.writing import save

        save(self._core, path, format)
