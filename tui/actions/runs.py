"""Pausing, saving, changing, stopping and deleting runs."""

from collections.abc import Callable
from functools import partial

from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.runs import control, queue
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status
from gymdeck.tui.data.monitor import RunMonitor
from gymdeck.tui.data.runs import is_active
from gymdeck.tui.jobs import in_thread
from gymdeck.tui.screens.base import BaseScreen
from gymdeck.tui.screens.dialogs import Confirm, Option, Picker, Prompt


class RunActions:
    def __init__(self, screen: BaseScreen, monitor: RunMonitor) -> None:
        self._screen, self._monitor = screen, monitor

    async def pause_or_resume(self, status: Status) -> None:
        if activity := self._monitor.pending.get(status.name):
            raise InputError(f"{status.name} is still {activity}.")
        if status.baseline:
            raise InputError(f"{status.name} is a baseline, so it has nothing to train.")
        if status.state == "queued":
            raise InputError(f"{status.name} is waiting for a free core. x takes it off the queue.")
        if status.state == "paused":
            self._request([status], "resuming", control.wake)
        elif status.live:
            self._request([status], "pausing", control.pause)
        elif status.state == "finished":
            await self._extend(status)
        else:
            self._request([status], "resuming", partial(queue.resume, self._monitor.home))

    def save_checkpoint(self, status: Status) -> None:
        _require_live(status, "It was saved when it ended; s lists its checkpoints.")
        self._request([status], "saving", control.checkpoint, f"Saved a checkpoint of {status.name}. s lists them.")

    def stop(self, statuses: list[Status]) -> None:
        if not (active := list(filter(is_active, statuses))):
            raise InputError(f"{_names(statuses)}: nothing is training or queued.")
        # Queued runs stop first, or they would start on the cores that the live ones free.
        self._request(active[::-1], "stopping", control.stop)

    async def delete(self, statuses: list[Status]) -> None:
        if live := [status for status in statuses if status.live]:
            raise InputError(f"Stop {_names(live)} first, with {'x' if len(statuses) == 1 else 'X'}.")
        question = f"Delete {_names(statuses)}, with all checkpoints and videos? This cannot be undone."
        await Confirm("Delete", question).ask(lambda _: self._request(statuses, "deleting", control.remove))

    async def change_setting(self, status: Status) -> None:
        from gymdeck.engine.config.schema import SETTINGS, flatten, format_value, parse_value

        _require_live(status, "Only a live run can be changed; y clones it with changes.")
        config = await in_thread(self._monitor.run_of(status).config)
        values = {key: value for key, value in flatten(config).items() if SETTINGS[key].live}
        values.update({change.key: change.value for change in config.changes})
        if not values:
            raise InputError(f"{status.agent} has no settings that can change during a run.")

        def change(key: str, value: float) -> None:
            message = f"{key} of {status.name} is now {value:g}."
            self._request([status], "changing", lambda run: control.change(run, key, value), message)

        async def ask_for_value(key: str) -> None:
            scheduled = f"{key}_schedule" in SETTINGS
            meaning = "The value from now on, in place of its schedule." if scheduled else SETTINGS[key].help
            explanation = f"{meaning} The change is recorded at its step, so resuming stays exact."
            prompt = Prompt(key, explanation, format_value(values[key]), partial(parse_value, key))
            await prompt.ask(partial(change, key))

        options = [Option(key, f"{key} = {value:g}", SETTINGS[key].help) for key, value in values.items()]
        await Picker(f"Change {status.name}", options).ask(ask_for_value)

    async def _extend(self, status: Status) -> None:
        """Ask for a larger budget, and resume a finished run with it."""
        from gymdeck.engine.config.schema import parse_value

        def parse(text: str) -> int:
            steps: int = parse_value("run.steps", text)
            if steps <= status.env_steps:
                raise InputError(f"The total must be above {status.env_steps:,}.")
            return steps

        def resume(steps: int, run: Run) -> None:
            queue.resume(self._monitor.home, run, {"run.steps": steps})

        explanation = f"{status.name} finished after {status.env_steps:,} steps. Train it up to this total:"
        prompt = Prompt("Train more", explanation, f"{2 * status.env_steps}", parse)
        await prompt.ask(lambda steps: self._request([status], "resuming", partial(resume, steps)))

    def _request(self, statuses: list[Status], activity: str, work: Callable[[Run], object], message: str = "") -> None:
        """Do `work` on each run in turn, in the background. The list shows the activity until it is done."""

        async def perform() -> None:
            for status in statuses:
                try:
                    await in_thread(work, self._monitor.run_of(status), finish=activity == "deleting")
                    if message:
                        self._screen.base_app.show_message(message)
                except (InputError, RunError, OSError) as error:
                    self._screen.base_app.show_error(error)
                finally:
                    self._monitor.end_request(status.name, activity)

        self._monitor.start_request((status.name for status in statuses), activity)
        self._screen.in_background(perform)


def _require_live(status: Status, advice: str) -> None:
    if not status.live:
        raise InputError(f"{status.name} is {status.state}. {'' if status.state == 'queued' else advice}")


def _names(statuses: list[Status]) -> str:
    names = ", ".join(status.name for status in statuses[:3])
    return names if len(statuses) <= 3 else f"{len(statuses):,} runs ({names}, …)"
