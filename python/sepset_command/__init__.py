"""Starts the `sepset` command. It stands outside the package so that Ctrl-C is quiet while that loads."""

import signal
from typing import NoReturn


def main() -> NoReturn:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from sepset import cli

    cli.main()
