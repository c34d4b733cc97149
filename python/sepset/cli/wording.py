"""The library's messages name keywords and classes. On the command line they name options."""

import contextlib
import re
from collections.abc import Iterator

from ..errors import SepsetError

_TERM = re.compile(
    r"""(?<!\w)(?: '[^']*' | "[^"]*" )         # the user's own text, which stays
    | `(?P<marked>\w+)`
    | (?<![\w./-])(?P<bare>\w+(?=\ must\ )|[a-z]+_[a-z]+(?=[ ,;])|blocks=False)
    | (?:method=|(?<=\ ))(?P<method>(?:[A-Z][a-z]+)+(?:BP)?(?=\()|(?<=use\ )Auto\b)(?:\([^()]*\))?""",
    re.VERBOSE,
)
_ADVICE = re.compile(r"[;.] [^;.]*`(?:encoding|missing|keep|case)`[^;.]*$| \([^()]*`keep`[^()]*\)")
_ALWAYS = {"blocks=False": "--blocks ''", "marginal_map": "mpe"}


def name_options(error: SepsetError, options: dict[str, str]) -> None:
    """Note which option stands for each keyword. What was noted nearer to the failure holds."""
    vars(error)["options"] = options | vars(error).get("options", {})


@contextlib.contextmanager
def naming(**options: str) -> Iterator[None]:
    try:
        yield
    except SepsetError as error:
        name_options(error, options)
        raise


def in_options(error: SepsetError) -> str:
    """The error's message, without any advice that this command has no option to follow."""
    options = _ALWAYS | vars(error).get("options", {})

    def translate(term: re.Match[str]) -> str:
        if term["method"]:
            return f"--method {re.sub('(?<=[a-z])(?=[A-Z])', '-', term['method']).lower()}"
        return str(options.get(term["marked"] or term["bare"], term[0]))

    return _ADVICE.sub("", _TERM.sub(translate, str(error)))
