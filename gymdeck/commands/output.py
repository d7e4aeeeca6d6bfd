"""Printing results to stdout, as JSON or as plain text. Nothing here reads users' text as markup."""

import sys
from collections.abc import Sequence
from typing import Any

import msgspec

from gymdeck.engine.runs.status import ENDINGS, Status
from gymdeck.engine.words import duration, number


def print_json(value: Any) -> None:
    print(msgspec.json.encode(value).decode())


def note(message: str) -> None:
    print(message, file=sys.stderr)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows))


def print_status(status: Status, as_json: bool) -> None:
    if as_json:
        print_json(status)
        return
    target = "" if status.target is None else f" (target {number(status.target)})"
    ending = f" ({ENDINGS[status.ending]})" if status.state == "finished" and status.ending else ""
    rows = {
        "name": status.name,
        "state": status.state + (f" (pid {status.pid})" if status.pid else "") + ending,
        "error": status.error,
        "task": f"{status.agent} on {status.env}, seed {status.seed}",
        "recipe": status.race and (status.race.reason or f"not yet chosen: {status.race.standings()}"),
        "python": status.python,
        "trained": f"{status.env_steps:,} steps, {status.episodes:,} episodes, {status.updates:,} updates",
        "time": duration(status.seconds),
        "left": None if status.seconds_left is None else f"at most {duration(status.seconds_left)}",
        "training success": None if status.success_rate is None else f"{status.success_rate:.0%}",
        "falls": None if status.falls is None else f"{status.falls:,}",
        "best return": number(status.best_return) + target,
        "solved": "yes" if status.solved else "no",
        "checkpoints": str(status.checkpoints),
        "folder": status.folder,
    }
    print_table([(name, text) for name, text in rows.items() if text] + [("note", text) for text in status.notices])
