"""Messages and progress bars, all on standard error."""

import sys
from functools import cache
from typing import NoReturn

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


@cache
def say_once(message: str) -> None:
    """Prints a message only the first time, so that a program that is compiled many times warns once."""
    say(message)


def progress_bar(description: str) -> "tqdm[NoReturn]":
    """Returns a bar that appears only once a step has taken a while, and is seldom redrawn in a log."""
    interactive = sys.stderr.isatty()
    return tqdm(
        desc=description,
        leave=False,
        delay=1 if interactive else 15,
        mininterval=0.2 if interactive else 15,
        miniters=0,
        bar_format="{desc} [{elapsed}]",
    )
