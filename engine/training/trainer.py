"""One run's training: rounds, evaluations, rows of metrics, budgets and checkpoints."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec

from gymdeck.engine.archive import DamagedError, Tree, load_tree
from gymdeck.engine.config.settings import Change, Config
from gymdeck.engine.envs.notices import cut_notice
from gymdeck.engine.envs.probe import traits_of
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.files import write_whole
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.policy.store import read_policy
from gymdeck.engine.runs.budget import budget_shares, with_budget
from gymdeck.engine.runs.code import note_version
from gymdeck.engine.runs.config_record import check_record, config_record, write_trained
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Ending, Status
from gymdeck.engine.training.changes import with_change
from gymdeck.engine.training.evaluator import Evaluator
from gymdeck.engine.training.plateau import Plateau
from gymdeck.engine.training.recorder import Recorder
from gymdeck.engine.training.rounds import Rounds
from gymdeck.engine.training.saving import Saver
from gymdeck.engine.training.stopwatch import Stopwatch
from gymdeck.engine.training.superseded import Superseded

log = logging.getLogger("gymdeck")
_PATIENCE = 0.03


class Trainer:
    """Built, it stands where the run's newest whole checkpoint left off."""

    def __init__(self, config: Config, env_spec: EnvironmentSpec, run: Run, stopwatch: Stopwatch) -> None:
        self._run, self._env_spec, self._stopwatch = run, env_spec, stopwatch
        self.rounds = Rounds(config, env_spec, run)
        # With only one copy of the environment, training and evaluation take turns on it, between episodes.
        self._takes_turns = traits_of(config, run.code).exclusive == "machine"
        self.evaluator = Evaluator(config, run, self.rounds.envs.lend if self._takes_turns else None)
        self._saver = Saver(run, self.rounds.replay, config.run.keep_checkpoints)
        self._next_evaluation = 0 if config.eval.at_start else config.eval.every
        self._earlier_split: dict[str, float] = {}
        self._saving_seconds = 0.0
        self._closing = False
        self._plateau = Plateau()
        self.facts = self.rounds.envs.hosts.facts
        point = self._saver.load(config)
        state, self.notices = point.state, list(point.notices)
        if state:
            self._restore(state)
        elif config.run.start_from:
            self.rounds.inherit(load_tree(run.start_file, "rounds", "policy"))

        # Whatever could refuse the run has had its turn. Only from here on do its files change.
        superseded = Superseded(run)
        self._keep_later_best(state["best"] if state else {}, superseded)
        self.recorder = self.rounds.recorder = Recorder(config, run, state, superseded)
        self.notices += self.recorder.notices
        if state:
            self.evaluator.restore(state["evaluator"], state["best"])
        else:
            run.best_file.unlink(missing_ok=True)
        self._note_code()
        self.saved_at = stopwatch.read()
        self._saver.tidy(point)
        if point.notices:
            self.save()  # The newest checkpoint has to be the one that the tables go with.

    @property
    def config(self) -> Config:
        return self.rounds.config

    @property
    def ready(self) -> bool:
        return self.rounds.learning.ready

    @property
    def ending(self) -> Ending | None:
        """Why the run should end now, if it should."""
        run = self.config.run
        if self.evaluator.solved and run.stop_when_solved:
            return "solved"
        if run.patience and self._plateau.is_reached(run.patience):
            return "plateau"
        return None

    def work(self) -> Iterator[None]:
        """Train to the end. At each of the frequent yields, the run can be saved or left."""
        yield from self.train()
        self._charge_race()
        self.save(kept=True)
        yield from self._close()

    def train(self, until: int = 0) -> Iterator[None]:
        """In a race, this ends when it has the result of an evaluation at step `until`, or just after."""
        evaluator, envs = self.evaluator, self.rounds.envs
        evaluator.wake()
        while True:
            yield
            config, steps = self.config, envs.env_steps
            if until and evaluator.has_begun(until):
                if evaluator.is_done(_PATIENCE):
                    break
                continue
            if evaluator.pending:
                due = self._takes_turns or steps >= min(evaluator.pending.due, self._next_evaluation)
                if (due or config.run.threads == 1) and not evaluator.is_done(_PATIENCE):
                    continue
                if due:
                    self._conclude()
            racing = bool(until or (config.race and steps <= config.race.step))
            if (ending := self.ending) == "solved" or (ending and not racing):
                break
            if config.eval.every and steps >= self._next_evaluation and (not self._takes_turns or all(envs.over)):
                # A race needs every evaluation.
                if racing or evaluator.can_afford(self._own(steps)):
                    self._begin_evaluation(evaluator.can_afford_check(self._own(steps)))
                self._next_evaluation = (steps // config.eval.every + 1) * config.eval.every
                continue
            if self._charge_race():
                continue
            if steps // config.log.every > self.recorder.totals.row_steps // config.log.every:
                self._row()
            if max(self.shares()) >= 1:
                break
            self.rounds.tick()

    def move_to(self, run: Run, time_split: Mapping[str, float]) -> None:
        """Go on in the folder to which its files were moved after its last checkpoint, and add its rivals' time."""
        self._run, self.rounds.config = run, run.config()
        self.evaluator.move_to(run)
        self._saver = Saver(run, self.rounds.replay, self.config.run.keep_checkpoints)
        state = self._saver.load(self.config).state
        self.recorder.close()
        self.recorder = self.rounds.recorder = Recorder(self.config, run, state, Superseded(run))
        for part, seconds in time_split.items():
            self._earlier_split[part] = self._earlier_split.get(part, 0) + seconds

    def snapshot(self) -> Policy:
        return self.rounds.snapshot()

    def flush(self) -> None:
        self.recorder.flush()

    def rest(self) -> None:
        self.evaluator.rest()

    def wake(self) -> None:
        self.evaluator.wake()

    def close(self) -> None:
        """Close every copy of the environment."""
        self.evaluator.rest()
        self.rounds.envs.close()

    def save(self, *, kept: bool = False) -> None:
        if self._closing:
            return
        rounds, best = self.rounds, self.evaluator.best
        state = {"rounds": rounds.state()}
        began = time.perf_counter()
        state |= {
            "config": config_record(self.config, rounds.envs.env_steps),
            "policy": rounds.snapshot().to_tree(),
            "best": best.to_tree() if best else {},
            "evaluator": self.evaluator.state(),
            "recorder": self.recorder.state(),
            "trainer": {
                "next_evaluation": self._next_evaluation,
                "seconds": self._stopwatch.read(),
                "time_split": self.time_split(),
                "plateau": msgspec.to_builtins(self._plateau),
            },
        }
        self._saver.save(state, rounds.envs.env_steps, kept)
        write_trained(self._run, self.config, rounds.envs.env_steps)
        self._saving_seconds += time.perf_counter() - began
        self.saved_at = self._stopwatch.read()
        log.info(f"Saved checkpoint {self._saver.count} at step {rounds.envs.env_steps:,}.")

    def change(self, key: str, value: float) -> None:
        """Record a live setting's new value in the config, for the next round on."""
        self._refuse_if_closing()
        change = Change(self.rounds.envs.env_steps + 1, key, value)
        stored = self._stored_config()
        self._adopt(msgspec.structs.replace(stored, changes=with_change(stored, self._env_spec, change)))
        log.info(f"Changed {key} to {value:g} from step {change.step:,}.")

    def set_budget(self, budget: Mapping[str, float], status: Status) -> None:
        """Take up new totals. With none, take up those that config.toml holds now."""
        stored = self._stored_config()
        if budget:
            self._refuse_if_closing()
            self._adopt(with_budget(stored, status, budget))
        elif stored != self.config:
            self._adopt(stored)

    def shares(self) -> list[float]:
        """How much of each budget is spent."""
        return budget_shares(self.config, self.rounds.envs.env_steps, self._episodes(), self._stopwatch.read())

    def describe(self, status: Status) -> None:
        totals = self.recorder.totals
        status.env_steps, status.episodes, status.updates = self.rounds.envs.env_steps, self._episodes(), totals.updates
        for name, value in self.recorder.figures().items():
            setattr(status, name, value)
        status.recent_return, status.trend = totals.recent_return, totals.trend
        status.best_return, status.solved = self.evaluator.best_return, self.evaluator.solved
        status.checkpoints = self._saver.count
        cut = cut_notice([each for each in (self.rounds.envs.cut, self.evaluator.cut) if each])
        status.notices = list(dict.fromkeys(self.notices + self.recorder.notices + cut))
        status.rows, status.flags, status.info_from = self.recorder.rows, self.recorder.flags, totals.info_from
        status.progress = 1.0 if self._closing else min(1.0, max(self.shares()))
        status.seconds, status.time_split = self._stopwatch.read(), self.time_split()

    def _close(self) -> Iterator[None]:
        """Evaluate the last policy and write a last row. A larger budget resumes from the checkpoint before this."""
        self._closing = True
        evaluator, config, steps = self.evaluator, self.config, self.rounds.envs.env_steps
        while (
            config.eval.every
            and evaluator.evaluated_step < steps
            and not (evaluator.solved and config.run.stop_when_solved)
        ):
            if not evaluator.pending:
                self._begin_evaluation(may_check=True)
            while not evaluator.is_done(_PATIENCE):
                yield
            self._conclude()
        if steps > self.recorder.totals.row_steps:
            self._row()
        self.recorder.flush()
        self.recorder.sync_tables()

    def _refuse_if_closing(self) -> None:
        if self._closing:
            raise InputError(f"{self._run.name} has ended its training, and only evaluates. Let it finish first.")

    def _stored_config(self) -> Config:
        stored, steps = self._run.config(), self.rounds.envs.env_steps
        check_record(self._run, stored, config_record(self.config, steps), steps)
        return stored

    def _adopt(self, config: Config) -> None:
        if config != self._run.config():
            self._run.write_config(config)
        self.rounds.config = msgspec.structs.replace(self.config, run=config.run, changes=config.changes)

    def _keep_later_best(self, best: Tree, superseded: Superseded) -> None:
        file = self._run.best_file
        with suppress(DamagedError):
            if read_policy(file).env_steps != best.get("env_steps"):
                write_whole(superseded.place(file), file.read_bytes())

    def _note_code(self) -> None:
        if note_version(self._run, self.rounds.envs.env_steps):
            self.evaluator.forget_scores()
            self._plateau = Plateau()

    def _begin_evaluation(self, may_check: bool) -> None:
        policy, episodes = self.rounds.snapshot(self.evaluator.begun), self.recorder.totals.episodes
        self.evaluator.begin(policy, episodes, self._stopwatch.read(), self.rounds.envs.carried(), may_check)

    def _conclude(self) -> None:
        row, info = self.evaluator.conclude()
        self._plateau.note(self._own(row["env_steps"]), row["mean_return"])
        self.recorder.evaluated(row, info)

    def _charge_race(self) -> bool:
        """At the step at which its race ended, add the losers' steps to the run's. Returns whether that was now."""
        envs, race = self.rounds.envs, self.config.race
        if not (race and race.steps and envs.env_steps == race.step):
            return False
        envs.env_steps += race.steps
        return True

    def _own(self, steps: int) -> int:
        return race.own_steps(steps) if (race := self.config.race) else steps

    def _episodes(self) -> int:
        race, steps = self.config.race, self.rounds.envs.env_steps
        return self.recorder.totals.episodes + (race.episodes if race and steps > race.step else 0)

    def _row(self) -> None:
        steps = self.rounds.envs.env_steps
        played = self._own(steps) - self._own(self.recorder.totals.row_steps)
        self.recorder.row(steps, self._stopwatch.read(), self.rounds.scheduled(), played)

    def time_split(self) -> dict[str, float]:
        split = {
            "environment": self.rounds.env_seconds,
            "learning": self.rounds.learning.seconds,
            "evaluation": self.evaluator.seconds,
            "checkpoints": self._saving_seconds,
        }
        return {name: round(seconds + self._earlier_split.get(name, 0), 3) for name, seconds in split.items()}

    def _restore(self, state: Tree) -> None:
        own = state["trainer"]
        self._next_evaluation, self._earlier_split = own["next_evaluation"], own["time_split"]
        self._stopwatch.go_on_from(own["seconds"])
        self._plateau = msgspec.convert(own.get("plateau", {}), Plateau)
        if lost := self.rounds.restore(state["rounds"]):
            self.notices.append(
                f"The environment could not be restored: replaying {lost} episodes in progress gave other results. "
                "Only those episodes restart, so this run is no longer an exact repeat."
            )
        if not traits_of(self.config, self._run.code).restorable:
            self.notices.append(
                "The environment keeps its history in something that cannot be saved, such as an iterator. "
                "That part starts anew, so this run is no longer an exact repeat."
            )
        log.info(f"Resumed at step {self.rounds.envs.env_steps:,}.")
