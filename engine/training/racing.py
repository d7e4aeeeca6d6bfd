"""A race of recipes within one worker. Each entrant is a `Trainer` on a thread of its own.

Heats are counted in steps and judged by ordinary evaluations, so timing decides nothing, unless a budget of minutes
ends first.
"""

import logging
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

import msgspec

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import run_env_spec
from gymdeck.engine.errors import InputError
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.runs import race_files
from gymdeck.engine.runs.budget import budget_shares, with_budget
from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.engine.runs.code import has_new_version
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.race import Entrant, Race
from gymdeck.engine.runs.status import Status
from gymdeck.engine.training import standings
from gymdeck.engine.training.learner_thread import Diverged
from gymdeck.engine.training.log import speaking_as
from gymdeck.engine.training.stopwatch import Stopwatch
from gymdeck.engine.training.trainer import Trainer

log = logging.getLogger("gymdeck")
_PATIENCE = 0.05


def settle_if_code_changed(run: Run, race: Race) -> None:
    """Scores on other code say nothing of this one. A race that has saved nothing starts over, and any other ends."""
    if not has_new_version(run):
        return
    leader = standings.ranked(race)[0]
    if list_checkpoints(race_files.folder_of(run, race, leader.name)):
        for entrant in race.racing:
            own = list_checkpoints(race_files.folder_of(run, race, entrant.name))
            entrant.steps = own[-1].env_steps if own else 0
        race_files.decide(run, race, leader.name, standings.reason(race, leader, "the code changed during the race"))
    else:
        race.entrants = [Entrant(entrant.name, entrant.heat_steps) for entrant in race.entrants]
        race_files.write_race(run, race)


class Racing:
    """It offers a worker what a `Trainer` does. After `work`, `winner` gives the one that goes on."""

    def __init__(self, run: Run, race: Race, stopwatch: Stopwatch) -> None:
        self._run, self._race, self._stopwatch = run, race, stopwatch
        self.config: Config = run.config()
        self.notices: list[str] = []
        self._threads, self._halt = ThreadPoolExecutor(len(race.entrants)), threading.Event()
        self._going: dict[str, Future[None]] = {}
        self._trainers: dict[str, Trainer] = {}
        race_files.withdraw_decision(run, race)
        try:
            for entrant in race.racing:
                folder = race_files.folder_of(run, race, entrant.name)
                config = race_files.align(run, folder)
                with speaking_as(entrant.name):
                    trainer = Trainer(config, run_env_spec(config, run.code), folder, stopwatch)
                self._trainers[entrant.name] = trainer
                self.notices += [notice for notice in trainer.notices if notice not in self.notices]
        except BaseException:
            self.close()
            raise
        self.facts, self.saved_at = trainer.facts, stopwatch.read()
        # Of the entrants that are out.
        self._time_split: dict[str, float] = {}
        log.info(f"Racing {', '.join(self._trainers)}.")

    @property
    def ready(self) -> bool:
        return any(trainer.ready for trainer in list(self._trainers.values()))

    def work(self) -> Iterator[None]:
        """Race until a recipe is chosen. At each of the frequent yields, the race can be saved or left."""
        race, cause = self._race, ""
        leader = standings.ranked(race)[0]
        while len(race.racing) > 1 and not cause:
            yield from self._heat()
            self.save()
            results = {name: trainer.evaluator.peek() for name, trainer in self._trainers.items()}
            solvers = [name for name, trainer in self._trainers.items() if trainer.evaluator.solved]
            if all(self._has_run(entrant) for entrant in race.racing):
                for entrant in race.racing:
                    result = results[entrant.name]
                    assert result
                    entrant.scores.append(result.mean)
                    solvers += [entrant.name] * result.solved
                log.info(race.describe_heat(race.heats))
            order = standings.ranked(race)
            leader = next((entrant for entrant in order if entrant.name in solvers), order[0])
            cause = "it solved the task" if solvers else "the budget ran out" if self._is_spent() else ""
            # A last heat is recorded only together with the decision, so that a kill cannot part the two.
            if not cause:
                for entrant in standings.losers(race):
                    self._drop(entrant)
                race_files.write_race(self._run, race)
        for entrant in race.racing:
            if entrant is not leader:
                self._drop(entrant)
        self.save()
        race_files.decide(self._run, race, leader.name, standings.reason(race, leader, cause))
        log.info(race.reason)

    def winner(self) -> Trainer:
        """After the handover: the chosen entrant, now in the run's own folder."""
        trainer = self._trainers[self._race.chosen]
        trainer.move_to(self._run, self._time_split)
        trainer.notices = self.notices
        return trainer

    def save(self, *, kept: bool = False) -> None:
        self._pause()
        for entrant in self._race.racing:
            with self._dropping_if_diverged(entrant), speaking_as(entrant.name):
                self._trainers[entrant.name].save(kept=kept)
        self._count()
        self.saved_at = self._stopwatch.read()

    def flush(self) -> None:
        if not self._going:  # Otherwise each entrant's thread does.
            for trainer in self._trainers.values():
                trainer.flush()

    def rest(self) -> None:
        self._pause()
        for trainer in self._trainers.values():
            trainer.rest()

    def wake(self) -> None:
        for trainer in self._trainers.values():
            trainer.wake()

    def close(self) -> None:
        self._halt.set()
        wait(self._going.values())
        self._going = {}
        for trainer in self._trainers.values():
            trainer.close()

    def snapshot(self) -> Policy:
        self._pause()
        return self._trainers[standings.ranked(self._race)[0].name].snapshot()

    def change(self, key: str, value: float) -> None:
        """In every entrant that has the setting."""
        self._pause()
        refusals = []
        for name, trainer in self._trainers.items():
            try:
                with speaking_as(name):
                    trainer.change(key, value)
            except InputError as error:
                refusals.append(error)
        if len(refusals) == len(self._trainers):
            raise refusals[0]

    def set_budget(self, budget: Mapping[str, float], status: Status) -> None:
        if budget:
            self._run.write_config(with_budget(self._run.config(), status, budget))
        for name, trainer in self._trainers.items():
            race_files.align(self._run, race_files.folder_of(self._run, self._race, name))
            trainer.set_budget({}, status)
        self.config = self._run.config()

    def shares(self) -> list[float]:
        entrants = self._race.entrants
        spent = sum(each.steps for each in entrants), sum(each.episodes for each in entrants)
        return budget_shares(self.config, *spent, self._stopwatch.read())

    def describe(self, status: Status) -> None:
        """The figures that go with the run's files are the first entrant's. Those of the budget are everyone's."""
        race, trainers = self._race, dict(self._trainers)
        if first := trainers.get(race.entrants[0].name):
            first.describe(status)
        self._count()
        status.race, status.notices = msgspec.convert(msgspec.to_builtins(race), Race), list(self.notices)
        status.env_steps = sum(entrant.steps for entrant in race.entrants)
        status.episodes = sum(entrant.episodes for entrant in race.entrants)
        status.seconds, status.progress = self._stopwatch.read(), min(1.0, max(self.shares()))

    def _heat(self) -> Iterator[None]:
        """Until every entrant has trained its steps and has its evaluation's result, or cannot go on."""
        done: set[str] = set()
        while waiting := [entrant for entrant in self._race.racing if entrant.name not in done]:
            # A run with one core takes turns.
            for entrant in waiting[: 1 if self.config.run.threads == 1 else None]:
                if entrant.name not in self._going:
                    self._going[entrant.name] = self._threads.submit(self._train, entrant)
            wait(self._going.values(), _PATIENCE, FIRST_EXCEPTION)
            for entrant in waiting:
                if (future := self._going.get(entrant.name)) and future.done():
                    self._collect(entrant)
                    done.add(entrant.name)
            yield

    def _train(self, entrant: Entrant) -> None:
        trainer = self._trainers[entrant.name]
        with speaking_as(entrant.name):
            for _ in trainer.train(until=self._goal(entrant)):
                if self._halt.is_set():
                    break
                trainer.flush()

    def _collect(self, entrant: Entrant) -> None:
        with self._dropping_if_diverged(entrant):
            self._going.pop(entrant.name).result()

    @contextmanager
    def _dropping_if_diverged(self, entrant: Entrant) -> Iterator[None]:
        try:
            yield
        except Diverged as error:
            if len(self._race.racing) == 1:
                raise
            log.warning(f"{entrant.name}: {error}")
            self._drop(entrant)

    def _pause(self) -> None:
        """Bring every entrant to a point at which it can be saved."""
        self._halt.set()
        wait(self._going.values())
        self._halt.clear()
        for entrant in self._race.racing:
            if entrant.name in self._going:
                self._collect(entrant)

    def _goal(self, entrant: Entrant) -> int:
        return (self._race.heats + 1) * entrant.heat_steps

    def _has_run(self, entrant: Entrant) -> bool:
        return self._trainers[entrant.name].evaluator.has_begun(self._goal(entrant))

    def _is_spent(self) -> bool:
        """Or would be by the end of the next heat."""
        self._count()
        race, budget = self._race, self.config.run.steps
        ahead = sum(each.steps + each.heat_steps * (not each.out) for each in race.entrants)
        return max(self.shares()) >= 1 or 0 < budget < ahead

    def _count(self) -> None:
        for entrant in self._race.entrants:
            if trainer := self._trainers.get(entrant.name):
                entrant.steps, entrant.episodes = trainer.rounds.envs.env_steps, trainer.recorder.totals.episodes

    def _drop(self, entrant: Entrant) -> None:
        self._count()
        entrant.out, trainer = True, self._trainers.pop(entrant.name)
        for part, seconds in trainer.time_split().items():
            self._time_split[part] = self._time_split.get(part, 0) + seconds
        trainer.flush()
        trainer.close()
        log.info(f"Dropped {entrant.name}.")
