"""Probabilities against samples or time, drawn by Matplotlib."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import NoEstimate, QueryError, TooExpensive
from ..evidence import Evidence
from ..exact import Exact
from ..method import Method, Progress
from ..names import Names, to_names
from ..network import Network
from .picture import Picture, library, short

if TYPE_CHECKING:
    from ..dynamic.results import Beliefs
    from ..results import Posterior

_MOST_PANELS = 12
_MOST_LINES = 10
_MOST_LABELLED_STATES = 20
_RUNS = 16
_FEWEST_SAMPLES = 100
_EXACT_SECONDS = 2.0


class Chart(Picture):
    """A picture with one panel for each variable. `figure` is its Matplotlib figure, free to be restyled."""

    def __init__(self, variables: Sequence[str], x_label: str) -> None:
        if not 0 < len(variables) <= _MOST_PANELS:
            raise QueryError(
                f"a chart holds 1 to {_MOST_PANELS} variables, not {len(variables)}; name targets"
            )
        size = (8, 0.9 + 2.1 * len(variables))
        self.figure = library("matplotlib.figure").Figure(figsize=size, layout="constrained")
        self._panels = dict(
            zip(
                variables, self.figure.subplots(len(variables), sharex=True, squeeze=False)[:, 0], strict=True
            )
        )
        for variable, axes in self._panels.items():
            _keep_plain(axes.set_title(short(variable), loc="left", fontweight="bold", fontsize=10))
            axes.spines[["top", "right"]].set_visible(False)
            axes.set_ylabel("probability")
        axes.set_xlabel(x_label)

    def _render(self, format: str) -> bytes:
        content = io.BytesIO()
        # In SVG, names stay text and do not become outlines.
        with library("matplotlib").rc_context({"svg.fonttype": "none"}):
            self.figure.savefig(content, format=format, dpi=120)
        return content.getvalue()


def _keep_plain(*labels: Any) -> None:
    """Stop Matplotlib from reading dollar signs and backslashes as mathematics."""
    for label in labels:
        label.set(parse_math=False, usetex=False)


def _legend(axes: Any, lines: Sequence[Any], states: Sequence[str]) -> None:
    # The names go in afterwards: Matplotlib drops an entry whose label starts with an underscore.
    legend = axes.legend(
        lines, ["state"] * len(lines), loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8
    )
    for label, state in zip(legend.get_texts(), states, strict=True):
        label.set_text(short(state))
        _keep_plain(label)


def convergence(
    network: Network,
    targets: Names,
    evidence: Evidence | None = None,
    *,
    method: Method | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Chart:
    """A sampler's estimates and 95% intervals as its samples grow; the default is likelihood weighting.

    Each point is a run of that length with one seed. The exact answer is dashed where it is cheap to find.
    Of a variable with many states, the ten likeliest are drawn.
    """
    from ..sampling import LikelihoodWeighting, Sampler

    sampler = LikelihoodWeighting() if method is None else method
    if not isinstance(sampler, Sampler):
        raise QueryError(f"only a sampler has a convergence to draw, not {method!r}")
    names = list(network._targets(targets)[1].states)
    chart = Chart(names, f"samples of {type(sampler).__name__}")

    last = network.query(names, evidence, method=sampler, threads=threads, progress=progress)
    total = last.diagnostics.samples or 1
    runs: dict[int, Posterior] = {}
    for count in np.geomspace(min(_FEWEST_SAMPLES, total), total, _RUNS)[:-1].astype(int).tolist():
        shorter = replace(sampler, samples=count, seed=last.diagnostics.seed, seconds=None, tolerance=None)
        with contextlib.suppress(NoEstimate):
            runs[count] = network.query(names, evidence, method=shorter, threads=threads)
    runs[total] = last
    truth = None
    with contextlib.suppress(TooExpensive):
        truth = network.query(names, evidence, method=Exact(time_limit=_EXACT_SECONDS), threads=threads)

    for name, axes in chart._panels.items():
        values = np.array([np.asarray(run[name]) for run in runs.values()]).T
        margins = 1.96 * np.array([run[name].stderr for run in runs.values()], dtype=float).T
        states = sorted(np.argsort(-values[:, -1], kind="stable")[:_MOST_LINES])
        lines = [axes.semilogx(list(runs), values[state], ".-")[0] for state in states]
        for state, line in zip(states, lines, strict=True):
            low, high = np.clip([values[state] - margins[state], values[state] + margins[state]], 0, 1)
            axes.fill_between(list(runs), low, high, color=line.get_color(), alpha=0.18, linewidth=0)
            if truth is not None:
                axes.axhline(np.asarray(truth[name])[state], color=line.get_color(), ls="--", linewidth=0.8)
        _legend(axes, lines, [last[name].states[state] for state in states])
    key = "bands: 95% intervals" + ("" if truth is None else "; dashed: exact")
    chart.figure.axes[0].set_title(key, loc="right", fontsize=8, color="#666666")
    return chart


def beliefs(result: Beliefs, targets: Names | None = None) -> Chart:
    """The result of `filter`, `smooth` or `predict` over time: lines, or a heat map for many states."""
    from ..dynamic.results import Beliefs

    if not isinstance(result, Beliefs):
        raise QueryError(f"this draws the result of filter, smooth or predict, not {type(result).__name__}")
    names = list(dict.fromkeys(result if targets is None else to_names(targets)))
    chart = Chart(names, "step")
    for name, axes in chart._panels.items():
        values, states = result[name], result.states[name]
        axes.xaxis.get_major_locator().set_params(integer=True)
        if len(states) <= _MOST_LINES or not len(values):
            _legend(axes, axes.plot(values, ".-" if len(values) <= 60 else "-"), states)
            axes.set_ylim(-0.03, 1.03)
            continue
        square_root = library("matplotlib.colors").PowerNorm(0.5, vmin=0)
        image = axes.imshow(values.T, aspect="auto", origin="lower", cmap="Blues", norm=square_root)
        chart.figure.colorbar(image, ax=axes, label="probability")
        ticks = range(0, len(states), -(-len(states) // _MOST_LABELLED_STATES))
        axes.set_yticks(ticks, [short(states[tick]) for tick in ticks], fontsize=7)
        axes.set_ylabel("state")
        _keep_plain(*axes.get_yticklabels())
    return chart
