"""How Python values name variables and states. A number is a name, never a position."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ._core.model import suggest
from .errors import QueryError, SepsetError

Name: TypeAlias = str | int | float | np.generic
Names: TypeAlias = Name | Iterable[Name]

_SCALARS = (str, int, float, np.str_, np.integer, np.floating, np.bool_)


class _ManyStates(tuple[str, ...]):
    """A tuple whose look-ups take constant time."""

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {state: i for i, state in enumerate(self)}

    def __contains__(self, state: object) -> bool:
        return state in self._positions

    def index(self, state: object, *_: object) -> int:
        return self._positions[state] if state in self else super().index(state)


def state_tuple(states: Iterable[str]) -> tuple[str, ...]:
    """The states as a tuple that `find_state` searches quickly, however many there are."""
    if type(states) is _ManyStates:
        return states
    listed = tuple(states)
    return _ManyStates(listed) if len(listed) > 32 else listed


def is_name(value: object) -> bool:
    return isinstance(value, _SCALARS)


def to_name(value: object, error: type[SepsetError] = QueryError) -> str:
    """The text of a name; a member of a string or integer enum stands for its value."""
    if type(value) is str and value.isascii():
        return value
    if not is_name(value):
        raise error(f"a name is a string or a number, not {value!r}")
    name = str(getattr(value, "value", value))
    try:
        name.encode()
    except UnicodeEncodeError:
        raise error(f"the name {name!r} is not valid Unicode text") from None
    return name


def to_names(values: Any, error: type[SepsetError] = QueryError) -> list[str]:
    """A list of names from one name or several."""
    if type(values) not in (list, tuple) and (is_name(values) or not isinstance(values, Iterable)):
        return [to_name(values, error)]
    return [to_name(value, error) for value in values]


def find_state(
    variable: str, states: Sequence[str], value: object, error: type[SepsetError] = QueryError
) -> int:
    """The position of the state that `value` names.

    A string must match exactly. `1.0` also names the state "1", and `True` a state "true" in any case.
    """
    name = to_name(value, error)
    if name in states:
        return states.index(name)
    matches = []
    if isinstance(value, bool | np.bool_):
        matches = [i for i, state in enumerate(states) if state.lower() == name.lower()]
    elif isinstance(value, float | np.floating) and float(value).is_integer():
        matches = [i for i, state in enumerate(states) if state == str(int(value))]
    if len(matches) == 1:
        return matches[0]
    raise error(f"variable {variable!r} has no state {name!r}; {suggest(name, states)}")
