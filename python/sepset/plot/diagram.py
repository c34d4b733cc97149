"""Boxes and arrows, laid out by Graphviz."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..display import markup
from .picture import Picture, library

# Graphviz cannot be interrupted, and its layout time grows faster than the square of these.
MOST_BOXES = 300
MOST_ARROWS = 600

_FONT = "Helvetica"
_LARGEST_PNG_INCHES = 60


def text(content: str) -> str:
    """Plain text for an HTML-like label, where Graphviz would also expand escapes such as \\N."""
    # Graphviz refuses a font element that is empty.
    return markup(content).replace("\\", "\\\\") or " "


def faint(content: str) -> str:
    return f'<font color="#666666" point-size="9">{text(content)}</font>'


def box(rows: Iterable[str], colour: str = "#8a94a0", border: int = 1) -> str:
    """A framed table; each row is given as its cells."""
    style = f'border="{border}" color="{colour}" bgcolor="white" cellborder="0" cellspacing="0"'
    return f'<table {style} cellpadding="3">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'


class Diagram(Picture):
    """A picture of a graph. `dot` is its source in the DOT language."""

    formats = (*Picture.formats, "dot")

    def __init__(
        self,
        boxes: dict[int, str],
        arrows: Iterable[tuple[int, int]],
        caption: Sequence[str],
        *,
        tree: bool = False,
    ) -> None:
        library("pygraphviz")
        self._parts = boxes, list(arrows), caption, tree

    def _graph(self) -> Any:
        """Drawing stores the layout in the graph, so each drawing gets a graph of its own."""
        boxes, arrows, caption, tree = self._parts
        # Boxes are known by number, so a user's name never stands where DOT would interpret it.
        graph = library("pygraphviz").AGraph(name="sepset", directed=True)
        graph.graph_attr.update(fontname=_FONT, fontsize=10, pad=0.1, nodesep=0.25, ranksep=0.35)
        graph.node_attr.update(fontname=_FONT, fontsize=10, shape="plain")
        graph.edge_attr.update(color="#59636e", arrowsize=0.7, arrowhead="none" if tree else "normal")
        if tree:
            graph.graph_attr["ordering"] = "out"
        if caption:
            lines = "".join(f"<tr><td>{text(line)}</td></tr>" for line in caption)
            graph.graph_attr["label"] = f'<<table border="0" cellpadding="1">{lines}</table>>'
        for number, label in boxes.items():
            graph.add_node(number, label=f"<{label}>")
        graph.add_edges_from(arrows)
        return graph

    @property
    def dot(self) -> str:
        source = str(self._graph().string())
        # pygraphviz passes it through a temporary file, and does not notice a failed write.
        if not source.endswith("\n}\n"):
            raise OSError("the DOT source was cut short; is the folder for temporary files full?")
        return source

    def _render(self, format: str) -> bytes:
        if format == "dot":
            return self.dot.encode()
        graph = self._graph()
        if format == "png":
            graph.graph_attr.update(dpi=120, size=_LARGEST_PNG_INCHES)
        return bytes(graph.draw(format=format, prog="dot"))
