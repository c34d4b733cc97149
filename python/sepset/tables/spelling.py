"""How names and states are spelled in files that people and spreadsheets have saved."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any

from .._core.model import suggest
from ..batch.columns import UNOBSERVED, Encoder
from ..errors import QueryError
from ..names import to_name

_NOT_AVAILABLE = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n", "?", "*", ".", "-", "\u2013", "\u2014"]
)
# Programs write these for a missing value, so they are not simply another letter case of a state.
_WRITTEN_FOR_MISSING = ("NA", "NaN", "NULL")
_INVISIBLE = dict.fromkeys([0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])
_GUARD = re.compile(r"^\s*'(?=\s*[=+\-@])")
_DECIMAL = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,4})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., ]\d{3})+", re.ASCII)


def _trim(text: str) -> str:
    """Without stray spaces, and without the apostrophe that guards against a formula."""
    return " ".join(_GUARD.sub("", text.translate(_INVISIBLE)).split())


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", _trim(text)).casefold().replace("\u2212", "-")


def _numbers(text: str) -> list[Decimal]:
    """Each number that the text may be: "1,000" is one or a thousand."""
    text = _fold(text)
    readings = [text.replace(",", ".")] if _DECIMAL.fullmatch(text) else []
    if _GROUPED.fullmatch(text):
        readings.append(re.sub("[., ]", "", text))
    return list(map(Decimal, readings))


def _keys(text: str) -> list[Sequence[object]]:
    """What the text is compared by, from the strictest way to the loosest."""
    return [[text], [_trim(text)], [_fold(text)], _numbers(text)]


class Spellings:
    """A set of names, each found by the strictest comparison that finds any."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names: defaultdict[tuple[int, object], list[str]] = defaultdict(list)
        for name in names:
            exact, trimmed, folded, numbers = _keys(name)
            # The model's own "0.125" or "1.000" is a decimal, whatever a file may mean by it.
            for level, keys in enumerate([exact, trimmed, folded, numbers[:1]]):
                for key in keys:
                    self._names[level, key].append(name)

    def readings(self, text: str) -> list[str]:
        for level, keys in enumerate(_keys(text)):
            if found := [name for key in keys for name in self._names.get((level, key), ())]:
                return found
        return []

    def find(self, text: str) -> str | None:
        found = self.readings(text)
        if len(found) > 1:
            raise QueryError(
                f"{text!r} could be {found[0]!r} or {found[1]!r}; spell it exactly as one of them"
            )
        return found[0] if found else None


class FileEncoder(Encoder):
    """An encoder that forgives spelling, and knows the usual ways to write a missing value."""

    def __init__(self, variable: str, states: Sequence[str], column: str, missing: Collection[str]) -> None:
        super().__init__(variable, states, column)
        self._spellings = Spellings(states)
        self._missing = Spellings(missing)

    def read_name(self, name: Any) -> int:
        text = to_name(name)
        state, trimmed = self._spellings.find(text), _trim(text)
        if state is None:
            if _fold(text) in _NOT_AVAILABLE or trimmed == "None" or self._missing.readings(text):
                return UNOBSERVED
            raise QueryError(
                f"variable {self.variable!r} has no state {text[:200]!r}; {suggest(trimmed, self.states)}. "
                "If it means unobserved, name it in `missing`"
            )
        if trimmed in _WRITTEN_FOR_MISSING and trimmed != _trim(state):
            raise QueryError(
                f"{text!r} could be the state {state!r} or a missing value; "
                f"write {state!r} for the one, or leave the cell empty for the other"
            )
        return self.states.index(state)
