"""The process that trains one run. `control.launch` starts it, already holding the run's lock."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import msgspec

from gymdeck.engine.envs.frozen import read_frozen
from gymdeck.engine.envs.notices import feature_notices, wrapper_notices
from gymdeck.engine.envs.probe import run_env_spec, traits_of
from gymdeck.engine.envs.process import Abandoned
from gymdeck.engine.errors import InputError, RunError, describe
from gymdeck.engine.files import write_whole
from gymdeck.engine.policy.store import save_policy
from gymdeck.engine.processes import STOP_SIGNALS
from gymdeck.engine.runs.code import code_notices
from gymdeck.engine.runs.commands import Command, pending, refuse
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.footprint import footprint
from gymdeck.engine.runs.policies import load_policy
from gymdeck.engine.runs.race_files import awaits_handover, hand_over, read_race
from gymdeck.engine.runs.status import ENDINGS, State
from gymdeck.engine.training import watchdog
from gymdeck.engine.training.heartbeat import Heartbeat
from gymdeck.engine.training.log import start_log
from gymdeck.engine.training.racing import Racing, settle_if_code_changed
from gymdeck.engine.training.stopwatch import Stopwatch
from gymdeck.engine.training.trainer import Trainer

log = logging.getLogger("gymdeck")
_POLL = 0.05
_RESERVE_BYTES = 1 << 16
_PACKAGES = (
    "gymdeck",
    "tensorflow",
    "tf-agents",
    "tf-keras",
    "numpy",
    "gymnasium",
    "box2d-py",
    "ale-py",
    "mujoco",
    "pybullet",
)


class Worker:
    def __init__(self, run: Run, attached: bool) -> None:
        self._run = run
        self._stopwatch = Stopwatch(time.process_time())
        self._stopwatch.watch()
        self._heartbeat = Heartbeat(run)
        self._signal = 0
        self._paused = False
        # Deleting this makes room to say that the disk is full.
        self._reserve = run.path / ".reserve"
        for each in STOP_SIGNALS:
            signal.signal(each, lambda number, _: self._stop(number))
        watchdog.watch(run, self._heartbeat)
        if attached:
            threading.Thread(target=self._stop_when_caller_leaves, args=(os.dup(0),), daemon=True).start()

    def main(self) -> int:
        try:
            try:
                state = self._train()
            except Abandoned as error:
                state = self._give_up(error)
            finally:
                if self._heartbeat.trainer:
                    self._heartbeat.trainer.close()
            self._heartbeat.publish(state)
        except BaseException as error:
            self._fail(error)
            return 1
        finally:
            self._reserve.unlink(missing_ok=True)
            self._run.live_file.unlink(missing_ok=True)
        return 128 + self._signal if self._signal else 0

    def _train(self) -> State:
        run, heartbeat, status = self._run, self._heartbeat, self._heartbeat.status
        self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))
        config = run.config()
        status.describe(config)
        log.info(f"Training {status.agent} on {status.env}, seed {status.seed}.")
        if (frozen := read_frozen(run.code)) and Path(frozen.folder).is_dir():
            os.chdir(frozen.folder)  # A user's agent may open files too.
        if status.python:
            log.info(f"The environment runs in {status.python}.")
        notices = code_notices(run, config)
        if config.race and not status.race:
            notices.append(f"This repeats a race's winner, so it counts the losers' {config.race.steps:,} steps too.")
        trainer = heartbeat.trainer = self._open()
        run.write_origin(status)
        facts = trainer.facts
        trainer.notices += notices + wrapper_notices(facts) + feature_notices(config, traits_of(config, run.code))
        trainer.notices += self._note_versions(facts.packages)
        for notice in trainer.notices:
            log.warning(notice)
        if isinstance(trainer, Racing):
            if not self._drive(trainer):
                return "stopped"
            self._hand_over()
            trainer = trainer.winner()
            heartbeat.follow(trainer)
        if not self._drive(trainer):
            return "stopped"
        trainer.close()
        if config.run.final_video:
            self._record_video(trainer)
        status.ending = trainer.ending or "budget"
        log.info(f"Finished. {ENDINGS[status.ending].capitalize()}.")
        return "finished"

    def _open(self) -> Trainer | Racing:
        run, status = self._run, self._heartbeat.status
        if (race := read_race(run)) and not race.chosen:
            settle_if_code_changed(run, race)
        status.race = race
        if race and not race.chosen:
            return Racing(run, race, self._stopwatch)
        if awaits_handover(run):
            self._hand_over()
        config = run.config()
        env_spec = run_env_spec(config, run.code)
        status.memory = footprint(config, env_spec)
        return Trainer(config, env_spec, run, self._stopwatch)

    def _hand_over(self) -> None:
        """The status must not count the checkpoints and rows of the files that make way."""
        run, heartbeat, status = self._run, self._heartbeat, self._heartbeat.status
        racing, status.race = heartbeat.trainer, read_race(run)
        assert status.race
        heartbeat.follow(None)
        status.checkpoints, status.rows = 0, {}
        heartbeat.publish()
        try:
            hand_over(run, status.race)
        except BaseException:
            if racing:
                racing.close()
            raise
        status.describe(run.config())

    def _drive(self, trainer: Trainer | Racing) -> bool:
        """Returns whether its work is done. Otherwise it was stopped, and has saved."""
        polled = 0.0
        for _ in trainer.work():
            if time.monotonic() - polled > _POLL:
                self._attend(trainer)
                polled = time.monotonic()
            if self._heartbeat.status.stopping:
                trainer.save()
                trainer.flush()
                log.info("Stopped.")
                return False
        return True

    def _give_up(self, error: Abandoned) -> State:
        notice = f"The environment did not answer in time: {error}. Resume goes on from the last checkpoint."
        trainer = self._heartbeat.trainer
        (trainer.notices if trainer else self._heartbeat.status.notices).append(notice)
        if trainer:
            trainer.flush()
        log.warning(f"Stopped. {notice}")
        return "stopped"

    def _attend(self, trainer: Trainer | Racing) -> None:
        """Carry out commands and save when it is time. While paused, stay here."""
        status = self._heartbeat.status
        trainer.flush()
        if status.state == "starting" and trainer.ready:
            self._heartbeat.publish("running")
        if self._stopwatch.read() - trainer.saved_at > trainer.config.run.checkpoint_seconds:
            trainer.save()
        while True:
            self._heartbeat.leave_if_folder_is_gone()
            for file, command in pending(self._run):
                try:
                    self._obey(trainer, command)
                except InputError as error:
                    refuse(file, str(error))
                file.unlink(missing_ok=True)
            if not self._paused or status.stopping:
                return
            time.sleep(2 * _POLL)

    def _obey(self, trainer: Trainer | Racing, command: Command) -> None:
        if command.action == "publish":
            save_policy(self._run.live_file, trainer.snapshot(), durable=False)
            return
        if command.action == "stop":
            self._stop(0)
        elif command.action == "checkpoint":
            trainer.save(kept=True)
        elif command.action == "change":
            trainer.change(command.key, command.value)
        elif command.action == "pause" and not self._paused:
            trainer.rest()
            trainer.save()
            self._stopwatch.stop()
            self._paused = True
            log.info("Paused.")
        elif command.action == "wake" and self._paused:
            trainer.set_budget(command.budget, self._heartbeat.status)
            self._stopwatch.go()
            trainer.wake()
            self._paused = False
            log.info("Going on.")
        elif command.budget:
            raise InputError(f"{self._run.name} is already training. Pause or stop it to change its budget.")
        self._heartbeat.publish("paused" if self._paused else "running" if trainer.ready else None)

    def _stop(self, signal_number: int) -> None:
        self._signal = self._signal or signal_number
        self._heartbeat.status.stopping = True

    def _stop_when_caller_leaves(self, pipe: int) -> None:
        os.read(pipe, 1)
        self._stop(0)
        with suppress(OSError):
            self._heartbeat.publish()

    def _record_video(self, trainer: Trainer) -> None:
        from gymdeck.engine.export.video import record_video

        try:
            record_video(self._run, load_policy(self._run), self._run.path / "final.mp4", episodes=3)
        except (InputError, RunError) as error:
            trainer.notices.append(f"No closing video: {error}")

    def _note_versions(self, of_environment: dict[str, str]) -> list[str]:
        """Store the versions of the packages that results depend on, and tell of any that changed."""
        now = {f"the environment's {package}": found for package, found in of_environment.items()}
        for package in _PACKAGES:
            with suppress(PackageNotFoundError):
                now[package] = version(package)
        file = self._run.path / "versions.json"
        try:
            first: dict[str, str] = msgspec.json.decode(file.read_text("utf-8-sig"), type=dict[str, str])
        except FileNotFoundError, ValueError, msgspec.DecodeError:
            write_whole(file, msgspec.json.format(msgspec.json.encode(now), indent=1))
            lost = "versions.json was missing or damaged, so it now holds today's versions."
            return [lost] if self._heartbeat.status.checkpoints else []
        changed = [f"{name} {first[name]} to {now[name]}" for name in now if first.get(name, now[name]) != now[name]]
        return (
            [f"Since this run began, {', '.join(changed)}: results may differ from an unbroken run."] if changed else []
        )

    def _fail(self, error: BaseException) -> None:
        with suppress(OSError):
            self._reserve.unlink(missing_ok=True)
        cause = (
            f"Cannot write the run's files: {error.strerror}."
            if isinstance(error, OSError) and error.errno
            else describe(error)
        )
        self._heartbeat.status.error = cause
        with suppress(OSError):
            if self._heartbeat.trainer:
                self._heartbeat.trainer.flush()
        with suppress(OSError):
            self._heartbeat.publish("failed")
        # The traceback shows users the line of their own code that raised.
        log.error("Failed: %s", cause, exc_info=error.__cause__ if isinstance(error, InputError | RunError) else error)


def _main() -> None:
    start_log()
    # The learner needs the GIL only between calls, and would otherwise wait 5 ms for it each time.
    sys.setswitchinterval(2e-4)
    exit_status = Worker(Run(Path(sys.argv[1])), sys.argv[2] == "attached").main()
    os._exit(exit_status)  # All is on disk, and TensorFlow takes a second to tidy up.


if __name__ == "__main__":
    _main()
