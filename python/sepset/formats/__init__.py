"""Model files, and the models of other libraries."""

from .converters import from_pgmpy, from_pyagrum, to_pgmpy, to_pyagrum
from .reading import load, load_evidence

__all__ = ["from_pgmpy", "from_pyagrum", "load", "load_evidence", "to_pgmpy", "to_pyagrum"]
