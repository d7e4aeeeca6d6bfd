"""Printing results to stdout, as JSON or as plain text. Nothing here reads users' text as markup."""

import itertools
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from gymdeck.engine.runs.status import Status
from gymdeck.reports import status_rows


def print_json(value: Any) -> None:
    print(msgspec.json.encode(value).decode())


def print_json_list(items: Iterable[Any]) -> None:
    """As `print_json` of a list, with only a few of its items in memory at once."""
    opening = "["
    for batch in itertools.batched(items, 1000, strict=False):
        sys.stdout.write(opening + msgspec.json.encode(batch).decode()[1:-1])
        opening = ","
    print("[]" if opening == "[" else "]")


def note(message: str) -> None:
    print(message, file=sys.stderr)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows))


def print_status(status: Status, as_json: bool) -> None:
    if as_json:
        print_json(status)
    else:
        print_table(status_rows(status))
