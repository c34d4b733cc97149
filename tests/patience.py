"""For tests of methods with a budget in seconds, which buys less on a slow or busy machine."""

import functools

import sepset as ss


def patient(test):
    """Calls `test` with `slack`, a factor for its budgets, and again with more for as long as it fails."""

    @functools.wraps(test)
    def run(*arguments, **named):
        for slack in (1, 8):
            try:
                return test(*arguments, **named, slack=slack)
            except (AssertionError, ss.NoEstimate):
                continue
        return test(*arguments, **named, slack=64)

    return run
