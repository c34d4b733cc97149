"""Networks and file names, as they are written on the command line."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ..files import same_file
from ..network import Network
from .wording import naming

if TYPE_CHECKING:
    from ..dynamic import DynamicNetwork

_INPUTS = "sepset.inputs"


def existing(path: str) -> str:
    """The path of an input, which is remembered so that no output replaces it. "-" is stdin."""
    path = "/dev/stdin" if path == "-" else path
    if not os.path.exists(path):
        raise FileNotFoundError(f"there is no file {path!r}{_nearest_file(path)}")
    click.get_current_context().meta.setdefault(_INPUTS, []).append(path)
    return path


def _nearest_file(path: str, others: Iterable[str] = ()) -> str:
    import difflib

    folder, name = os.path.split(path)
    names = set(os.listdir(folder or ".")) - {name} if os.path.isdir(folder or ".") else set()
    close = difflib.get_close_matches(name, [*names, *others], 1)
    return f"; did you mean {os.path.join(folder, close[0])!r}?" if close else ""


def check_output(path: str | None) -> None:
    """Refuse, before any work, an output that is one of the inputs read so far or that has no folder."""
    if path and not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise FileNotFoundError(f"there is no folder {folder!r}{_nearest_file(folder)}")
    for source in click.get_current_context().meta.get(_INPUTS, []):
        # With no path, this catches a redirection such as `>> cases.csv`.
        if same_file(source, path or "/dev/stdout"):
            raise click.UsageError(f"the output would overwrite the input {source!r}; choose another name")


class Source(NamedTuple):
    """A model file, or else the example of that name."""

    name: str
    format: str | None = None
    encoding: str | None = None

    def load(self) -> Network | DynamicNetwork:
        name = self.name
        if not os.path.dirname(name) and (os.path.isdir(name) or not os.path.exists(name)):
            from ..examples import example, example_names

            if name in example_names():
                return example(name)
            hint = _nearest_file(name, example_names()) or f"; the examples are {', '.join(example_names())}"
            raise FileNotFoundError(f"there is no file or example {name!r}{hint}")
        from ..formats import load

        with naming(encoding="--network-encoding"):
            return load(existing(name), self.format, encoding=self.encoding)

    def static(self) -> Network:
        if isinstance(model := self.load(), Network):
            return model
        raise click.UsageError(
            f"{self.name!r} is a dynamic network; use `sepset filter`, or `sepset convert --unroll` first"
        )

    def dynamic(self) -> DynamicNetwork:
        if isinstance(model := self.load(), Network):
            raise click.UsageError(f"{self.name!r} is not a dynamic network; use `sepset query` or `batch`")
        return model


def as_static(model: Network | DynamicNetwork) -> Network:
    """A dynamic network is unrolled as far as its first transition."""
    return model if isinstance(model, Network) else model.unroll(len(model.initial) + 1)


def network_argument(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `source`."""

    @click.argument("network")
    @click.option("--format", metavar="NAME", help="The format of NETWORK, where its extension does not say.")
    @click.option("--network-encoding", metavar="NAME", help="The encoding of NETWORK, if not UTF-8.")
    @functools.wraps(command)
    def run(network: str, format: str | None, network_encoding: str | None, **options: Any) -> None:
        command(source=Source(network, format, network_encoding), **options)

    return run
