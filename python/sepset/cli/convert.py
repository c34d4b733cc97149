"""`sepset convert`."""

from __future__ import annotations

import click

from .inputs import Source, check_output, network_argument
from .methods import number
from .wording import naming


@click.command("convert")
@network_argument
@click.argument("out")
@click.option("--out-format", metavar="NAME", help="The format of OUT, where its extension does not say.")
@click.option("--unroll", type=number, metavar="STEPS", help="Write a dynamic network as an ordinary one.")
def command(source: Source, out: str, out_format: str | None, unroll: int | None) -> None:
    """Write a model in another format.

    The extension of OUT chooses it: .bif, .xmlbif, .net, .xdsl, .uai or .json, with .gz to compress.
    What a format cannot hold is refused. UAI alone has no names, and numbers the variables and states.

    \b
      sepset convert model.xdsl model.json
    """
    with naming(steps="--unroll"):
        model = source.load() if unroll is None else source.dynamic().unroll(unroll)
    check_output(out)
    with naming(format="--out-format"):
        model.save(out, out_format)
