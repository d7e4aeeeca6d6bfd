"""Statuses and scores as rows of text, for a terminal and a notebook alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from gymdeck.engine.runs.status import ENDINGS, Status
from gymdeck.engine.words import duration, number

# A table of several runs has room for this many of the numbers in `info`.
_MOST_COLUMNS = 8
Rows = list[tuple[str, ...]]


def status_rows(status: Status) -> Rows:
    target = "" if status.target is None else f" (target {number(status.target)})"
    ending = f" ({ENDINGS[status.ending]})" if status.state == "finished" and status.ending else ""
    rows = {
        "name": status.name,
        "state": status.state + (f" (pid {status.pid})" if status.pid else "") + ending,
        "error": status.error,
        "task": f"{status.agent} on {status.env}, {'as a baseline' if status.baseline else f'seed {status.seed}'}",
        "recipe": status.race and (status.race.reason or f"not yet chosen: {status.race.standings()}"),
        "python": status.python,
    }
    training = {
        "trained": f"{status.env_steps:,} steps, {status.episodes:,} episodes, {status.updates:,} updates",
        "time": duration(status.seconds),
        "left": None if status.seconds_left is None else f"at most {duration(status.seconds_left)}",
        "training success": None if status.success_rate is None else f"{status.success_rate:.0%}",
        "falls": None if status.falls is None else f"{status.falls:,}",
        "best return": number(status.best_return) + target,
        "solved": "yes" if status.solved else "no",
        "checkpoints": str(status.checkpoints),
    }
    rows |= {"mean return": number(status.best_return)} if status.baseline else training
    found: Rows = [(name, text) for name, text in (rows | {"folder": status.folder}).items() if text]
    return found + [("note", text) for text in status.notices]


def describe_score(score: Mapping[str, Any]) -> str:
    """`score` is as `gymdeck eval --json` prints it."""
    mean, deviation, least, most = (number(score[f"{name}_return"]) for name in ("mean", "std", "min", "max"))
    first = (
        f"{score['name']}: mean return {mean} over {score['episodes']:,} episodes "
        f"(standard deviation {deviation}, from {least} to {most})"
        + (f", with the policy of step {score['env_steps']:,}" if score["env_steps"] else "")
        + ("" if score["success_rate"] is None else f"; {score['success_rate']:.0%} succeeded")
    )
    width = max(map(len, score["info"]), default=0)
    means = [f"  {name:{width}}  {number(value)}" for name, value in score["info"].items()]
    return "\n".join([first, f"Played on {_played_on(score)}.", *["Means of the last info:"] * bool(means), *means])


def score_rows(scores: Sequence[Mapping[str, Any]]) -> Rows:
    """With a header."""
    everything = list(dict.fromkeys(name for score in scores for name in score["info"]))
    names, more = everything[:_MOST_COLUMNS], len(everything) - _MOST_COLUMNS
    rest = [f"{more} more in JSON"] * (more > 0)
    rows: Rows = [
        (
            score["name"],
            f"{score['episodes']:,}",
            number(score["mean_return"]),
            number(score["std_return"]),
            *(number(score["info"].get(name)) for name in names),
            *["…"] * len(rest),
            _played_on(score),
        )
        for score in scores
    ]
    return [("NAME", "EPISODES", "MEAN", "DEVIATION", *names, *rest, "PLAYED ON"), *rows]


def _played_on(score: Mapping[str, Any]) -> str:
    return " ".join([score["env"], *(f"{name}={value}" for name, value in score["kwargs"].items())])
