"""The figures that describe an episode besides its return and length, and their summaries over many episodes."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from gymdeck.engine.config.settings import Config
from gymdeck.engine.host.copies import Ending
from gymdeck.engine.host.info import MOST_NUMBERS, SUCCESS
from gymdeck.engine.tasks import falls


class Figure(NamedTuple):
    # Its column in the table of episodes, and its summary's name in the metrics, in `eval` and in `Status`.
    name: str
    summary: str
    # None for an episode that has no such figure.
    read: Callable[[Config, Ending], float | None]
    # A count is summed. Any other figure is averaged.
    is_count: bool = False
    # Whether the summary means anything in a run with this config.
    applies: Callable[[Config], bool] = lambda _: True


def _success(_: Config, ending: Ending) -> float | None:
    value = next((ending.info[key] for key in SUCCESS if key in ending.info), None)
    return int(value) if value in (0, 1) else None


FIGURES = (
    Figure(
        falls.FELL,
        "falls",
        lambda config, end: int(falls.is_fall(config, end.terminated, end.last_reward)),
        True,
        falls.has_falls,
    ),
    Figure("success", "success_rate", _success),
)


def read_figures(config: Config, ending: Ending) -> dict[str, float]:
    return {figure.name: value for figure in FIGURES if (value := figure.read(config, ending)) is not None}


def summarize(config: Config, episodes: Iterable[Mapping[str, float]]) -> dict[str, float | None]:
    """Each summary of these episodes' figures, or None where there is none.

    Once any episode has a figure, those that lack it count as 0: many tasks report success only when it happens.
    """
    episodes, summaries = list(episodes), dict.fromkeys(figure.summary for figure in FIGURES)
    for figure in FIGURES:
        if figure.applies(config) and (values := [each[figure.name] for each in episodes if figure.name in each]):
            summaries[figure.summary] = round(sum(values)) if figure.is_count else sum(values) / len(episodes)
    return summaries


def info_columns(episodes: Sequence[Mapping[str, float]]) -> dict[str, list[float | None]]:
    """For each name in these episodes' last `info`, its value in each. A missing flag is false, and a number None."""
    columns = {}
    for name in itertools.islice(dict.fromkeys(name for info in episodes for name in info), MOST_NUMBERS):
        missing = False if all(type(info.get(name, False)) is bool for info in episodes) else None
        columns[name] = [info.get(name, missing) for info in episodes]
    return columns


def info_means(columns: Mapping[str, Sequence[float | None]]) -> dict[str, float]:
    """Each over the episodes that have a value."""
    found = {name: [each for each in column if each is not None] for name, column in columns.items()}
    return {name: sum(values) / len(values) for name, values in found.items() if values}


def is_flag(column: Sequence[float | None]) -> bool:
    return all(type(each) is bool for each in column)
