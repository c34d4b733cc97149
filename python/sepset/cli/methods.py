"""`--method` and the settings of every method, as options."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeAlias

import click

from .._core.model import suggest
from .inputs import Source

Decorator: TypeAlias = Callable[[Callable[..., None]], Callable[..., None]]

# Classes are named, not imported, so that a command pays only for the method that it runs.
METHODS = {
    "exact": "Exact",
    "auto": "Auto",
    "rejection": "Rejection",
    "likelihood-weighting": "LikelihoodWeighting",
    "importance": "Importance",
    "gibbs": "Gibbs",
    "metropolis-hastings": "MetropolisHastings",
    "loopy-bp": "LoopyBP",
    "mean-field": "MeanField",
    "boyen-koller": "BoyenKoller",
    "particle-filter": "ParticleFilter",
}
_SHORT_NAMES = {
    "lw": "likelihood-weighting",
    "mh": "metropolis-hastings",
    "bp": "loopy-bp",
    "mf": "mean-field",
    "bk": "boyen-koller",
    "pf": "particle-filter",
}
SAMPLERS = ["rejection", "likelihood-weighting", "importance", "gibbs", "metropolis-hastings"]
STATIC_METHODS = ["exact", "auto", *SAMPLERS, "loopy-bp", "mean-field"]
DYNAMIC_METHODS = ["exact", "boyen-koller", "particle-filter"]


def number(text: str) -> int | float:
    """Such as 12, 0.5 or 1e6. A whole number stays exact, as a seed must. The method checks the range."""
    try:
        return int(text)
    except ValueError:
        try:
            return float(text)
        except ValueError:
            raise click.BadParameter(f"{text!r} is not a number") from None


def _groups(text: str) -> list[list[str]]:
    return [[name.strip() for name in group.split(",")] for group in text.split(";") if group.strip()]


# For each field of a method: how its text is read, its placeholder and its help.
SETTINGS: dict[str, tuple[Any, str, str]] = {
    "memory": (str, "SIZE", "Bound on the working tables, such as 64MB."),
    "time_limit": (number, "SECONDS", "Give up past this time."),
    "samples": (number, "N", "Stop after N particles or sweeps."),
    "seconds": (number, "SECONDS", "Stop after this time."),
    "tolerance": (number, "X", "Stop once no standard error, or no change, exceeds X."),
    "seed": (number, "N", "Makes the draws repeatable."),
    "proposal": (lambda name: Source(name).static(), "NETWORK", "A model file to draw from."),
    "burn_in": (number, "N", "Sweeps that each chain discards first; below 1, a share."),
    "thin": (number, "N", "Keep every Nth sweep."),
    "chains": (number, "N", "Number of chains."),
    "blocks": (_groups, "'A,B;C,D'", "Variables to resample together; '' for none."),
    "damping": (number, "X", "Share of the old message that is kept."),
    "max_iterations": (number, "N", "Stop after N iterations."),
    "clusters": (_groups, "'A,B;C,D'", "The partition of the variables passed to the next slice."),
    "particles": (number, "N", "Number of particles."),
    "resample_below": (number, "X", "Resample once the effective share of the particles is below X."),
}


def settings_of(method: str) -> list[str]:
    return [field.name for field in dataclasses.fields(_class_of(method))]


def _class_of(method: str) -> Any:
    return getattr(import_module("sepset"), METHODS[method])


def _flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


class _Setting(click.Option):
    """Its help says which of the command's methods take it, and is left out if none does."""

    def __init__(self, *names: Any, methods: list[str], **attributes: Any) -> None:
        super().__init__(*names, **attributes)
        self.methods = methods

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        takers = [method for method in self.methods if self.name in settings_of(method)]
        record = super().get_help_record(ctx)
        if not takers or record is None:
            return None
        if set(SAMPLERS) <= set(takers):
            takers = ["samplers", *(method for method in takers if method not in SAMPLERS)]
        return record if len(self.methods) == 1 else (record[0], f"{record[1]} [{', '.join(takers)}]")


def _choose(text: str, methods: list[str]) -> str:
    """The method that `text` names, by its name here, its short name or its name in Python."""
    key = _SHORT_NAMES.get(text.lower(), text.lower()).replace("-", "").replace("_", "")
    for method in methods:
        if method.replace("-", "") == key:
            return method
    raise click.UsageError(f"this command has no method {text!r}; {suggest(text, methods)}")


def _build(method: str, methods: list[str], settings: dict[str, Any]) -> Any:
    for setting in settings:
        if setting not in settings_of(method):
            takers = [other for other in methods if setting in settings_of(other)]
            advice = (
                f"it goes with --method {', '.join(takers)}" if takers else "this command has no use for it"
            )
            raise click.UsageError(f"method {method} has no setting {_flag(setting)}; {advice}")
    return _class_of(method)(**settings)


def method_options(methods: list[str], *, without: tuple[str, ...] = ()) -> Decorator:
    """Add --method, its settings and --threads. The command gets `method`, built, and `threads`.

    The first method is the default. Settings named in `without` are left to the command.
    """
    names = [name for name in SETTINGS if name not in without]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(method: str = methods[0], **options: Any) -> None:
            settings = {name: value for name in names if (value := options.pop(name)) is not None}
            command(method=_build(_choose(method, methods), methods, settings), **options)

        options = [click.option("--threads", type=number, metavar="N", help="Default: every core.")]
        if len(methods) > 1:
            about = f"{methods[0]} (the default), {', '.join(methods[1:])}."
            options.append(click.option("-m", "--method", default=methods[0], metavar="NAME", help=about))
        for name in names:
            read, metavar, about = SETTINGS[name]
            options.append(
                click.option(
                    _flag(name), cls=_Setting, methods=methods, type=read, metavar=metavar, help=about
                )
            )
        return functools.reduce(lambda function, option: option(function), reversed(options), run)

    return decorate
