"""Choosing one recipe for all the runs of a sweep, by a race on a seed of its own."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from gymdeck.engine.config.request import Request
from gymdeck.engine.errors import RunError
from gymdeck.engine.files import write_whole
from gymdeck.engine.planning.lineup import line_up
from gymdeck.engine.planning.resolve import open_recipes
from gymdeck.engine.runs.create import race_of, store_run
from gymdeck.engine.runs.foreground import supervise
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.identity import identity
from gymdeck.engine.runs.race import Race
from gymdeck.engine.runs.status import Status

# No sweep has this many seeds, so none of its runs is the one that the choice was made on.
_SEED_OFFSET = 1_000_003


class Choice(NamedTuple):
    # The settings that make a request use the recipe. Both are empty if it names a preset or an agent.
    values: dict[str, Any]
    race: Race | None


class _Decided(Exception):
    pass


def choose(home: Home, request: Request, report: Callable[[Status], None] | None = None) -> Choice:
    """The home keeps the choice, so that a sweep that is repeated finds its runs. A race that was cut off goes on."""
    if not (recipes := dict(open_recipes(request, home.path))):
        return Choice({}, None)
    seed = (request.checked_values().get("run.seed", 0) + _SEED_OFFSET) % 2**32
    lineup = line_up(Request(request.source, {**request.values, "run.seed": seed}), home.path)
    race = race_of(lineup)
    assert race
    if not race.chosen:
        name = "race-" + hashlib.sha256(msgspec.json.encode(identity(lineup.first), order="sorted")).hexdigest()[:12]
        pilots = Home(home.path / ".races")
        record, folder = pilots.path / f"{name}.json", pilots.path / name
        if not record.exists():
            run = pilots.run(name) if folder.exists() else store_run(pilots, lineup.first, name, lineup=lineup)
            with suppress(_Decided):
                supervise(run, lambda status: _follow(status, report))
            if not ((status := run.status()).race and status.race.chosen):
                raise RunError(f"The race of recipes did not finish: {status.error or 'it was stopped.'}")
            write_whole(record, msgspec.json.encode(status.race))
        shutil.rmtree(folder, ignore_errors=True)
        race = msgspec.json.decode(record.read_bytes(), type=Race)
    return Choice(recipes[race.chosen], race)


def _follow(status: Status, report: Callable[[Status], None] | None) -> None:
    if report:
        report(status)
    if status.race and status.race.chosen:
        raise _Decided
