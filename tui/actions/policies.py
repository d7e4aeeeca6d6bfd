"""Evaluating, filming and exporting a run's policy. Each runs the matching gymdeck command in another process."""

import json
from collections.abc import Callable
from typing import Any

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.status import Status
from gymdeck.engine.words import number
from gymdeck.tui.jobs import in_process
from gymdeck.tui.paths import display_path, unused_path
from gymdeck.tui.screens.base import BaseScreen
from gymdeck.tui.screens.dialogs import Option, Picker, Prompt

_FORMATS = {
    "onnx": "For ONNX Runtime, in most languages",
    "tflite": "For phones and microcontrollers",
    "savedmodel": "A folder for TensorFlow",
}


class PolicyActions:
    def __init__(self, screen: BaseScreen, set_note: Callable[[Status, str, str], None]) -> None:
        """`set_note(run, activity, text)` shows a command's progress, and then its result."""
        self._screen, self._home, self._set_note = screen, screen.base_app.home.path, set_note
        # The run's name and the activity, for each command under way.
        self._running: set[tuple[str, str]] = set()

    def evaluate(self, status: Status, checkpoint: str = "best", *options: str) -> None:
        def report(result: dict[str, Any]) -> str:
            score = f"{number(result['mean_return'])} ± {number(result['std_return'])}"
            falls = "" if result["falls"] is None else f", {result['falls']:,} with a fall"
            info = "".join(f", {name} {number(mean)}" for name, mean in list(result["info"].items())[:3])
            return f"Test of {_title(checkpoint)}: {score} over {result['episodes']:,} episodes{falls}{info}"

        self._run_command(status, "Testing", ["eval", "--checkpoint", checkpoint, *options], report)

    async def ask_and_evaluate(self, status: Status, checkpoint: str) -> None:
        explanation = "How many episodes to play, then the seed of the first:"
        prompt = Prompt(f"Test {_title(checkpoint)}", explanation, "100 0", _parse_episodes)
        await prompt.ask(lambda options: self.evaluate(status, checkpoint, *options))

    def save_video(self, status: Status, checkpoint: str = "best") -> None:
        path = unused_path(self._home / status.name, f"video-{checkpoint}", ".mp4")
        arguments = ["video", "--checkpoint", checkpoint, "-o", str(path)]
        self._run_command(status, "Recording", arguments, lambda _: f"Saved {display_path(path)}")

    async def export(self, status: Status, checkpoint: str = "best") -> None:
        def export_as(kind: str) -> None:
            path = unused_path(self._home / status.name, f"policy-{checkpoint}", f".{kind}")
            arguments = ["export", "--checkpoint", checkpoint, "--format", kind, "-o", str(path)]
            self._run_command(status, "Exporting", arguments, lambda _: f"Exported {display_path(path)}")

        options = [Option(kind, kind, purpose) for kind, purpose in _FORMATS.items()]
        await Picker(f"Export {_title(checkpoint)} of {status.name}", options).ask(export_as)

    def _run_command(self, status: Status, activity: str, arguments: list[str], report: Callable[[Any], str]) -> None:
        """`report` turns the command's JSON output into a sentence."""
        job = status.name, activity
        if job in self._running:
            self._screen.base_app.show_message(f"Still {activity.lower()} {status.name}.")
            return

        async def perform() -> None:
            result = ""
            try:
                output = await in_process("gymdeck", *arguments, status.name, "--home", str(self._home), "--json")
                result = report(json.loads(output))
                self._screen.base_app.show_message(f"{status.name}: {result}")
            finally:
                self._running.remove(job)
                self._set_note(status, activity, result)

        self._running.add(job)
        self._set_note(status, activity, f"{activity}…")
        self._screen.in_background(perform)


def _parse_episodes(text: str) -> list[str]:
    from gymdeck.engine.config.schema import parse_value

    if not 1 <= len(words := text.split()) <= 2:
        raise InputError("Give the number of episodes, and if you like a seed: 100 0")
    episodes, seed, *_ = *words, "0"
    return ["--episodes", str(parse_value("eval.episodes", episodes)), "--seed", str(parse_value("run.seed", seed))]


def _title(checkpoint: str) -> str:
    return "the best policy" if checkpoint == "best" else f"checkpoint {checkpoint}"
