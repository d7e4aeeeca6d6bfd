"""Keys that act on runs and on the queue."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.runs import control, queue
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status
from gymdeck.tui.jobs import in_thread
from gymdeck.tui.screens.dialogs import Confirm, Option, Picker, Prompt
from gymdeck.tui.screens.panes import Panes


class Steering(Panes):
    def selected(self) -> Status:
        if self.runs.current is None:
            raise InputError("No run is selected. n starts one.")
        return self.runs.current

    def steer(self, runs: Status | list[Status], doing: str, work: Callable[[Run], object], done: str = "") -> None:
        """Show at once what is being done to runs, in turn, and each one's new state when that is true."""
        statuses = runs if isinstance(runs, list) else [runs]

        async def perform() -> None:
            for status in statuses:
                try:
                    await in_thread(work, self.folder_of(status), finish=doing == "deleting")
                    if done:
                        self.deck.say(done)
                except (InputError, RunError, OSError) as error:
                    self.deck.complain(error)
                finally:
                    self.settle(status.name, doing)

        self.runs.pending.update({status.name: doing for status in statuses})
        self.runs.redraw()
        self.attempt(perform)

    async def action_pause(self) -> None:
        status = self.selected()
        if doing := self.runs.pending.get(status.name):
            raise InputError(f"{status.name} is still {doing}.")
        if status.state == "queued":
            raise InputError(f"{status.name} is waiting for a free core. x takes it off the queue.")
        if status.state == "paused":
            self.steer(status, "resuming", control.wake)
        elif status.live:
            self.steer(status, "pausing", control.pause)
        elif status.state == "finished":
            await self._ask_for_budget(status)
        else:
            self.steer(status, "resuming", partial(queue.resume, self.deck.home))

    def action_checkpoint(self) -> None:
        status = self._live("It was saved when it ended; s lists its checkpoints.")
        self.steer(status, "saving", control.checkpoint, f"Saved a checkpoint of {status.name}. s lists them.")

    def action_stop(self) -> None:
        self._stop([self.selected()])

    def action_stop_marked(self) -> None:
        self._stop(self._marked())

    async def action_delete(self) -> None:
        await self._delete([self.selected()])

    async def action_delete_marked(self) -> None:
        await self._delete(self._marked())

    def action_reorder(self, places: int) -> None:
        self._edit_queue(queue.move, self.selected().name, places)

    def action_parallel(self, step: int) -> None:
        overview = self.runs.overview
        live = sum(status.live for status in overview.runs)
        wanted = overview.parallel + step if overview.parallel else live + 1 if step > 0 else max(1, live - 1)
        self.runs.update(overview._replace(parallel=wanted))
        self._edit_queue(queue.set_parallel, wanted)

    async def action_tune(self) -> None:
        from gymdeck.engine.config.schema import SETTINGS, flatten, format_value, parse_value

        status = self._live("Only a live run can be changed; y clones it with changes.")
        config = await in_thread(self.folder_of(status).config)
        values = {key: value for key, value in flatten(config).items() if SETTINGS[key].live}
        values.update({change.key: change.value for change in config.changes})
        if not values:
            raise InputError(f"{status.agent} has no settings that can change during a run.")

        def change(key: str, value: float) -> None:
            done = f"{key} of {status.name} is now {value:g}."
            self.steer(status, "changing", lambda run: control.change(run, key, value), done)

        async def ask(key: str) -> None:
            scheduled = f"{key}_schedule" in SETTINGS
            meaning = "The value from now on, in place of its schedule." if scheduled else SETTINGS[key].help
            explanation = f"{meaning} The change is recorded at its step, so resuming stays exact."
            prompt = Prompt(key, explanation, format_value(values[key]), partial(parse_value, key))
            await prompt.ask(partial(change, key))

        options = [Option(key, f"{key} = {value:g}", SETTINGS[key].help) for key, value in values.items()]
        await Picker(f"Change {status.name}", options).ask(ask)

    def _live(self, otherwise: str) -> Status:
        if not (status := self.selected()).live:
            raise InputError(f"{status.name} is {status.state}. {'' if status.state == 'queued' else otherwise}")
        return status

    def _marked(self) -> list[Status]:
        if not self.runs.marked:
            raise InputError("No run is marked. Space marks one, and a marks all.")
        return self.runs.marked_runs()

    def _edit_queue(self, edit: Callable[..., None], *arguments: Any) -> None:
        async def perform() -> None:
            async with self.queue_edits:
                await in_thread(edit, self.deck.home, *arguments, finish=True)
            self.look_now()

        self.attempt(perform)

    def _stop(self, statuses: list[Status]) -> None:
        going = [status for status in statuses if status.live or status.state == "queued"]
        if not going:
            raise InputError(f"{_named(statuses)}: nothing is training or queued.")
        # The queue first, or it would fill the cores that the others give up.
        self.steer(going[::-1], "stopping", control.stop)

    async def _delete(self, statuses: list[Status]) -> None:
        if live := [status for status in statuses if status.live]:
            raise InputError(f"Stop {_named(live)} first, with {'x' if len(statuses) == 1 else 'X'}.")

        question = f"Delete {_named(statuses)}, with all checkpoints and videos? This cannot be undone."
        await Confirm("Delete", question).ask(lambda _: self.steer(statuses, "deleting", control.remove))

    async def _ask_for_budget(self, status: Status) -> None:
        from gymdeck.engine.config.schema import parse_value

        def parse(text: str) -> int:
            steps: int = parse_value("run.steps", text)
            if steps <= status.env_steps:
                raise InputError(f"The total must be above {status.env_steps:,}.")
            return steps

        def go_on(steps: int, run: Run) -> None:
            queue.resume(self.deck.home, run, {"run.steps": steps})

        explanation = f"{status.name} finished after {status.env_steps:,} steps. Train on, up to this total:"
        prompt = Prompt("Train on", explanation, f"{2 * status.env_steps}", parse)
        await prompt.ask(lambda steps: self.steer(status, "resuming", partial(go_on, steps)))


def _named(statuses: list[Status]) -> str:
    names = ", ".join(status.name for status in statuses[:3])
    return names if len(statuses) <= 3 else f"{len(statuses):,} runs ({names}, …)"
