"""The two kinds of failure that reach users as a short message. Hosts import this, on Python 3.8 too."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """The request cannot work as given. Commands exit with status 2."""


class RunError(Exception):
    """A run, or work on its results, failed. Commands exit with status 1."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, naming the known word nearest to `word`, if one is near."""
    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def describe(error: BaseException) -> str:
    """The cause of a failure in one line."""
    if isinstance(error, (InputError, RunError)):
        return str(error)
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0]}" if lines else type(error).__name__
