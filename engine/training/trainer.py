"""One run's training: rounds, evaluations, rows of metrics, budgets and checkpoints."""

import logging
import time
from collections.abc import Iterator

import msgspec

from gymdeck.engine.archive import Tree, load_tree
from gymdeck.engine.config.settings import Change, Config
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status
from gymdeck.engine.training.judge import Judge
from gymdeck.engine.training.recorder import Recorder
from gymdeck.engine.training.rounds import Rounds
from gymdeck.engine.training.saving import Saver

log = logging.getLogger("gymdeck")
_PATIENCE = 0.03


class Stopwatch:
    """Active time: it stands still while a run is paused."""

    def __init__(self, seconds: float) -> None:
        self._origin = time.monotonic() - seconds
        self._stopped: float | None = None

    def read(self) -> float:
        return (self._stopped or time.monotonic()) - self._origin

    def add(self, seconds: float) -> None:
        self._origin -= seconds

    def stop(self) -> None:
        self._stopped = self._stopped or time.monotonic()

    def go(self) -> None:
        self._origin, self._stopped = time.monotonic() - self.read(), None


class Trainer:
    """Built, it stands where the run's newest whole checkpoint left off."""

    def __init__(self, config: Config, layout: Layout, run: Run, stopwatch: Stopwatch) -> None:
        self._run, self._stopwatch = run, stopwatch
        self.notices: list[str] = []
        self.rounds = Rounds(config, layout, run)
        self.judge = Judge(config, run)
        self._saver = Saver(run, self.rounds.replay, config.run.keep_checkpoints)
        self._next_evaluation = 0 if config.eval.at_start else config.eval.every
        self._earlier_split: dict[str, float] = {}
        self._saving_seconds = 0.0
        self._closing = False
        state = self._saver.load(self.notices)
        self.recorder = self.rounds.recorder = Recorder(config, run, state and state["recorder"])
        if state:
            self._restore(state)
        else:
            run.best_file.unlink(missing_ok=True)
            if config.run.start_from:
                self.rounds.inherit(load_tree(run.start_file, "rounds")["rounds"])
        self.saved_at = stopwatch.read()

    @property
    def config(self) -> Config:
        return self.rounds.config

    def work(self) -> Iterator[None]:
        """Train to the end. At each of the frequent yields, the run can be saved or left."""
        judge, envs = self.judge, self.rounds.envs
        judge.wake()
        while True:
            yield
            config, steps = self.config, envs.env_steps
            if judge.case:
                due = steps >= min(judge.case.due, self._next_evaluation)
                if (due or config.run.threads == 1) and not judge.decided(_PATIENCE):
                    continue
                if due:
                    self.recorder.evaluated(judge.conclude())
            if judge.solved and config.run.stop_when_solved:
                break
            if config.eval.every and steps >= self._next_evaluation:
                self._begin_evaluation()
                self._next_evaluation = (steps // config.eval.every + 1) * config.eval.every
                continue
            if steps // config.log.every > self.recorder.totals.row_steps // config.log.every:
                self._row()
            if max(self.shares()) >= 1:
                break
            self.rounds.tick()
        self.save(kept=True)
        yield from self._close()

    def save(self, *, kept: bool = False) -> None:
        if self._closing:
            return
        rounds, best = self.rounds, self.judge.best
        state = {"rounds": rounds.state()}
        began = time.perf_counter()
        state |= {
            "policy": rounds.snapshot().to_tree(),
            "best": best.to_tree() if best else {},
            "judge": self.judge.state(),
            "recorder": self.recorder.state(),
            "trainer": {
                "next_evaluation": self._next_evaluation,
                "seconds": self._stopwatch.read(),
                "time_split": self._time_split(),
            },
        }
        self._saver.save(state, rounds.envs.env_steps, kept)
        self._saving_seconds += time.perf_counter() - began
        self.saved_at = self._stopwatch.read()
        log.info(f"Saved checkpoint {self._saver.count} at step {rounds.envs.env_steps:,}.")

    def change(self, key: str, value: float) -> None:
        """Record a live setting's new value in the config, for the next round on."""
        change = Change(self.rounds.envs.env_steps + 1, key, value)
        stored = self._run.config()
        self._run.write_config(msgspec.structs.replace(stored, changes=(*stored.changes, change)))
        self.reread_config()
        log.info(f"Changed {key} to {value:g} from step {change.step:,}.")

    def reread_config(self) -> None:
        """Take up new budgets and changes."""
        stored = self._run.config()
        self.rounds.config = msgspec.structs.replace(self.config, run=stored.run, changes=stored.changes)

    def shares(self) -> list[float]:
        """How much of each budget is spent."""
        run = self.config.run
        return [
            self.rounds.envs.env_steps / run.steps if run.steps else 0.0,
            self.recorder.totals.episodes / run.episodes if run.episodes else 0.0,
            self._stopwatch.read() / 60 / run.minutes if run.minutes else 0.0,
        ]

    def describe(self, status: Status) -> None:
        totals = self.recorder.totals
        status.env_steps, status.episodes, status.updates = self.rounds.envs.env_steps, totals.episodes, totals.updates
        status.falls = None if self.config.env.falls == "none" else totals.falls
        status.recent_return, status.trend = totals.recent_return, totals.trend
        status.best_return, status.solved = self.judge.best_return, self.judge.solved
        status.checkpoints, status.notices = self._saver.count, self.notices
        status.progress = 1.0 if self._closing else min(1.0, max(self.shares()))
        status.seconds, status.time_split = self._stopwatch.read(), self._time_split()

    def _close(self) -> Iterator[None]:
        """Judge the last policy and write a last row. A larger budget goes on from the checkpoint before all this."""
        self._closing = True
        judge, config, steps = self.judge, self.config, self.rounds.envs.env_steps
        while config.eval.every and judge.judged_step < steps and not (judge.solved and config.run.stop_when_solved):
            if not judge.case:
                self._begin_evaluation()
            while not judge.decided(_PATIENCE):
                yield
            self.recorder.evaluated(judge.conclude())
        if steps > self.recorder.totals.row_steps:
            self._row()
        self.recorder.flush()

    def _begin_evaluation(self) -> None:
        policy = self.rounds.snapshot(self.judge.begun)
        self.judge.begin(policy, self.recorder.totals.episodes, self._stopwatch.read())

    def _row(self) -> None:
        self.recorder.row(self.rounds.envs.env_steps, self._stopwatch.read(), self.rounds.scheduled())

    def _time_split(self) -> dict[str, float]:
        split = {
            "environment": self.rounds.env_seconds,
            "learning": self.rounds.learning.seconds,
            "evaluation": self.judge.seconds,
            "checkpoints": self._saving_seconds,
        }
        return {name: round(seconds + self._earlier_split.get(name, 0), 3) for name, seconds in split.items()}

    def _restore(self, state: Tree) -> None:
        own = state["trainer"]
        self._next_evaluation, self._earlier_split = own["next_evaluation"], own["time_split"]
        self._stopwatch.add(own["seconds"])
        self.judge.restore(state["judge"], state["best"])
        if lost := self.rounds.restore(state["rounds"]):
            self.notices.append(
                f"The environment could not be restored: replaying {lost} episodes in progress gave other results. "
                "Only those episodes restart, so this run is no longer an exact repeat."
            )
        log.info(f"Resumed at step {self.rounds.envs.env_steps:,}.")
