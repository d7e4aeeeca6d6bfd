"""A race on disk: its record, its entrants' folders, and handing the run's own folder to the winner."""

import shutil
from collections.abc import Mapping

import msgspec

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.schema import flatten, keys_where, settings_mark, with_values
from gymdeck.engine.config.settings import Config, RaceCost
from gymdeck.engine.files import write_whole
from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.race import Race
from gymdeck.engine.runs.status import Status
from gymdeck.engine.runs.tables import COLUMNS

# What the user may edit in a stored run holds for all of its entrants. Rows come at each one's own pace.
_COMMON = keys_where(
    lambda each: (each.editable or each.role == "bookkeeping") and not (each.per_machine or each.key.startswith("log."))
)


class EntrantFolder(Run):
    """Like a run's, but with that run's code and worker."""

    def __init__(self, run: Run, name: str) -> None:
        super().__init__(run.entrants / name)
        self.name, self.code = run.name, run.code

    def status(self) -> Status:
        return Status(state="running")


def store_race(run: Run, race: Race, configs: Mapping[str, Config]) -> None:
    """For a new run, which has the first entrant's config already."""
    for name in list(configs)[1:]:
        (folder := EntrantFolder(run, name)).path.mkdir(parents=True)
        folder.write_config(configs[name])
    write_race(run, race)


def write_race(run: Run, race: Race) -> None:
    write_whole(run.race_file, msgspec.json.format(msgspec.json.encode(race), indent=1))


def read_race(run: Run) -> Race | None:
    """None for a run without a race. A record that is lost or damaged is taken from the status, which repeats it."""
    try:
        return msgspec.json.decode(run.race_file.read_text("utf-8-sig"), type=Race)
    except (FileNotFoundError, ValueError, msgspec.DecodeError) as error:
        if (status := run.written_status()) and status.race:
            return status.race
        if isinstance(error, FileNotFoundError):
            return None
        raise DamagedError(f"{run.race_file} is damaged. Delete it to go on with the run's present recipe.") from None


def folder_of(run: Run, race: Race, name: str) -> Run:
    """Where an entrant trains while the race goes on."""
    return run if name == race.entrants[0].name else EntrantFolder(run, name)


def align(run: Run, folder: Run) -> Config:
    """An entrant's config, after giving it the run's present budget and bookkeeping."""
    now, stored = flatten(run.config()), folder.config()
    # Each has a patience of its own, in its own steps, until a budget takes its place.
    common = {key: now[key] for key in _COMMON if not (key == "run.patience" and now[key] and stored.run.patience)}
    if (config := with_values(stored, common)) != stored:
        folder.write_config(config)
    return config


def awaits_handover(run: Run) -> bool:
    """Whether a worker was killed after its race was decided, and before the winner's files were all in place."""
    race = read_race(run) if run.entrants.exists() else None
    return bool(race and race.chosen and EntrantFolder(run, race.chosen).config_file.exists())


def decide(run: Run, race: Race, winner: str, reason: str) -> None:
    """Record the choice. The winner has saved a checkpoint at the step that the record gives for it."""
    losers = [entrant for entrant in race.entrants if entrant.name != winner]
    step = next(entrant.steps for entrant in race.entrants if entrant.name == winner)
    config = folder_of(run, race, winner).config()
    spent = sum(each.steps for each in losers), sum(each.episodes for each in losers)
    # The record's rename is the moment of the decision. This config waits for it in the winner's folder.
    (waiting := EntrantFolder(run, winner)).path.mkdir(exist_ok=True)
    waiting.write_config(msgspec.structs.replace(config, race=RaceCost(step, *spent, settings_mark(config))))
    for entrant in losers:
        entrant.out = True
    race.chosen, race.reason = winner, reason
    write_race(run, race)


def withdraw_decision(run: Run, race: Race) -> None:
    """Undo what `decide` did before it was cut off, in a race whose record shows no decision."""
    EntrantFolder(run, race.entrants[0].name).config_file.unlink(missing_ok=True)
    for entrant in (each for each in race.entrants[1:] if not each.out):
        if (config := (folder := EntrantFolder(run, entrant.name)).config()).race:
            folder.write_config(msgspec.structs.replace(config, race=None))


def hand_over(run: Run, race: Race) -> None:
    """Make the winner's files the run's own. If this is cut off, doing it again completes it."""
    winner, first = EntrantFolder(run, race.chosen), EntrantFolder(run, race.entrants[0].name)
    if winner.path != first.path:
        first.path.mkdir(exist_ok=True)
        if not first.config_file.exists():
            first.write_config(run.config())
        results = (run.checkpoints, run.tensorboard, run.best_file, run.trained_file, *map(run.table_file, COLUMNS))
        for own in results:
            if (theirs := winner.path / own.name).exists():
                if own.exists():
                    own.rename(first.path / own.name)
                theirs.rename(own)
    run.write_config(align(run, winner))
    for entrant in race.entrants:
        _free_space(EntrantFolder(run, entrant.name))
    winner.config_file.unlink()
    if not any(winner.path.iterdir()):
        winner.path.rmdir()


def _free_space(folder: Run) -> None:
    """A loser keeps its tables, its best policy and the checkpoints that the user asked for."""
    shutil.rmtree(folder.replay, ignore_errors=True)
    for checkpoint in list_checkpoints(folder):
        if not checkpoint.kept:
            checkpoint.path.unlink()
