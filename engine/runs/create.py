"""Making a run's folder, whole or not at all."""

import errno
import itertools
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from gymdeck.engine.config.request import Request
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import holding_code, probe, traits_of
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.lineup import Lineup, line_up
from gymdeck.engine.planning.resolve import remember_cost
from gymdeck.engine.runs.code import freeze
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.footprint import footprint
from gymdeck.engine.runs.home import Home, check_name
from gymdeck.engine.runs.inherit import inherit
from gymdeck.engine.runs.race import Entrant, Race
from gymdeck.engine.runs.race_files import store_race
from gymdeck.engine.runs.status import Status


@holding_code()
def create_run(home: Home, request: Request, name: str | None = None, *, sweep: str | None = None) -> Run:
    """Check a request and store it as a run, which is stopped until `control.launch` or `queue.enqueue`."""
    if name is not None:
        check_name(name)
    lineup = line_up(request, home.path)
    memory = max(footprint(config, probe(config)) for config in lineup.configs.values())
    options: dict[str, Any] = {"preset": request.source, "sweep": sweep, "memory": memory, "like": _repeated(request)}
    run = store_run(home, lineup.first, name, lineup=lineup, **options)
    remember_cost(request, home.path)
    return run


def race_of(lineup: Lineup) -> Race | None:
    """With a single recipe, it is decided from the start."""
    race = Race([Entrant(name, config.eval.every) for name, config in lineup.configs.items()])
    if len(race.entrants) == 1:
        race.chosen = race.entrants[0].name
        race.reason = f"Chose {race.chosen}, the best guess: {lineup.cause}."
    return race if race.entrants[0].name else None


def store_run(
    home: Home,
    config: Config,
    name: str | None = None,
    *,
    preset: str | None = None,
    sweep: str | None = None,
    memory: int = 0,
    like: Collection[Run] = (),
    lineup: Lineup | None = None,
    race: Race | None = None,
    complete: Callable[[Run, Status], None] | None = None,
) -> Run:
    """Store a resolved config under `name`, or under a new name made from the preset or environment.

    It is the first of a `lineup` that has yet to race, or the choice of a `race` that was run for its sweep.
    `complete` may add to the folder and the status, before anyone else can see them.
    """
    names = [check_name(name)] if name is not None else _numbered(preset or config.agent.rule or config.env.id)
    if config.run.start_from:
        home.run(config.run.start_from.partition(":")[0])
    home.path.mkdir(parents=True, exist_ok=True)
    # mkdtemp makes a folder that only its owner can enter, so nobody else can steer the run.
    draft = Run(Path(tempfile.mkdtemp(prefix=".new-", dir=home.path)))
    try:
        _fill(draft, config)
        inherit(home, draft, config, like)
        status = Status(state="stopped", preset=preset, sweep=sweep, created=time.time(), memory=memory)
        status.describe(config)
        status.race = race = race_of(lineup) if lineup else race
        if race:
            store_race(draft, race, lineup.configs if lineup else {})
        status.exclusive = traits_of(config, draft.code).exclusive == "machine"
        if complete:
            complete(draft, status)
        draft.write_origin(status)
        draft.write_status(status)
        for candidate in names:
            if _take(draft.path, home.path / candidate):
                return Run(home.path / candidate)
        raise name_in_use(name or "")
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)


def name_in_use(name: str) -> InputError:
    return InputError(f"The name {name} is in use. Choose another, or use `gymdeck resume` or `gymdeck rm`.")


def _repeated(request: Request) -> list[Run]:
    """The run whose config.toml the request names, unless it asks anew for what that run started from."""
    file = Path(request.source or "").expanduser()
    anew = request.values.keys() & {"run.start_from", "safety.policy"}
    return [run] if (run := Run(file.parent)).config_file == file and run.exists() and not anew else []


def _fill(run: Run, config: Config) -> None:
    run.write_config(config)
    run.log_file.touch()
    freeze(run, config)


def name_stem(source: str) -> str:
    """The start of a name, made from a preset, a file or an environment."""
    stem = Path(source).stem if source.endswith(".toml") else source.rpartition(":")[2]
    return re.sub(r"\W+", "-", stem, flags=re.ASCII).strip("-").lower()[:60] or "run"


def _numbered(source: str) -> Iterator[str]:
    return (f"{name_stem(source)}-{number}" for number in itertools.count(1))


def _take(draft: Path, target: Path) -> bool:
    """Renaming fails on a folder with content, so of two processes only one gets the name."""
    if target.exists() or target.is_symlink():
        return False
    try:
        draft.rename(target)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            return False
        raise
    return True
