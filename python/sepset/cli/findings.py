"""Evidence, as it is written in options and files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import click

from .._core.model import suggest
from ..errors import ParseError, QueryError
from ..evidence import Likelihood
from ..network import Network
from .inputs import existing


def evidence_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `findings` and `evidence_file`."""
    finding = click.option(
        "-e",
        "--evidence",
        "findings",
        multiple=True,
        metavar="VAR=STATE",
        help="A finding; repeat it for more. VAR=a,b is a set of states and VAR=a:0.8,b:0.1 a likelihood.",
    )
    file = click.option(
        "--evidence-file",
        metavar="FILE",
        help="Findings as a JSON object, a UAI .evid file or a one-row table.",
    )
    return finding(file(command))


def read_findings(network: Network, findings: Iterable[str], file: str | None = None) -> dict[str, Any]:
    """The evidence of the file and of each VAR=STATE."""
    pairs = [] if file is None else list(_file_findings(network, file).items())
    longest = max(map(len, network.variables), default=0)
    pairs += [_finding(network, text, longest) for text in findings]
    return _unique(pairs)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise QueryError(f"{name!r} is given more than once in the evidence")
    return dict(pairs)


def _finding(network: Network, text: str, longest_name: int) -> tuple[str, Any]:
    # Names may hold "=" themselves, as in CO2Report=>=7.5, so each one is tried as the separator.
    readings = [
        (text[:i], text[i + 1 :]) for i, character in enumerate(text[: longest_name + 1]) if character == "="
    ]
    if "=" not in text:
        hint = "" if text in network else f"; {suggest(text, network.variables)}"
        raise click.UsageError(f"write evidence as VAR=STATE, not {text!r}{hint}")
    known = [(variable, value) for variable, value in readings if variable in network]
    exact = [(variable, value) for variable, value in known if value in network.states(variable)]
    if len(exact) > 1:
        raise QueryError(f"{text!r} can be read as {exact[0]} or as {exact[1]}; use --evidence-file")
    if exact:
        return exact[0]
    variable, value = known[0] if known else text.split("=", 1)
    states, parts = network.states(variable), value.split(",")
    if all(part in states or ":" not in part for part in parts):
        return variable, parts[0] if len(parts) == 1 else parts
    weights = [part.rpartition(":") for part in parts]
    try:
        return variable, Likelihood(_unique([(state, float(weight)) for state, _, weight in weights]))
    except ValueError:
        raise QueryError(
            f"{value!r} is neither a state of {variable!r} nor a likelihood; {suggest(value, states)}"
        ) from None


def _file_findings(network: Network, file: str) -> dict[str, Any]:
    name = existing(file).lower().removesuffix(".gz")
    if file.lower().endswith(".json"):
        found = _json_object(file)
        return {
            v: Likelihood(finding) if isinstance(finding, dict) else finding for v, finding in found.items()
        }
    if name.endswith((".evid", ".evidence")):
        from ..formats import load_evidence

        return load_evidence(file, network)
    if not name.endswith((".csv", ".tsv", ".parquet")):
        raise click.UsageError(
            f"an evidence file ends in .json, .evid, .csv, .tsv or .parquet, unlike {file!r}"
        )
    from ..tables import read_cases

    cases = read_cases(file, network)
    if len(cases) != 1:
        raise QueryError(f"{file} holds {len(cases)} cases, and a query takes one; `sepset batch` takes many")
    return {v: state for v, state in cases.to_pylist()[0].items() if v in network and state is not None}


def _json_object(file: str) -> dict[str, Any]:
    import json

    try:
        with open(file, encoding="utf-8-sig") as stream:
            document = json.load(stream, object_pairs_hook=_unique)
        json.dumps(document, ensure_ascii=False).encode()  # Refuses an escape of half a surrogate pair.
    except json.JSONDecodeError as error:
        raise ParseError(file, error.lineno, error.msg) from None
    except (ValueError, RecursionError) as error:
        raise ParseError(file, 0, str(error)) from None
    if not isinstance(document, dict):
        raise ParseError(file, 0, 'evidence is a JSON object such as {"xray": "yes"}')
    return document
