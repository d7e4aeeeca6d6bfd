"""Keys that use what a run has learned: test, video and export. Each runs the command of the same purpose."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.status import Status
from gymdeck.engine.words import number
from gymdeck.tui.jobs import in_process
from gymdeck.tui.paths import shortest, unused
from gymdeck.tui.screens.dialogs import Option, Picker, Prompt
from gymdeck.tui.screens.steering import Steering

_FORMATS = {
    "onnx": "For ONNX Runtime, in most languages",
    "tflite": "For phones and microcontrollers",
    "savedmodel": "A folder for TensorFlow",
}
_WORKING = "…"


class Results(Steering):
    def action_evaluate(self) -> None:
        self.evaluate(self.selected(), "best")

    def action_video(self) -> None:
        self.record(self.selected(), "best")

    async def action_export(self) -> None:
        await self.export(self.selected(), "best")

    def evaluate(self, status: Status, checkpoint: str, *options: str) -> None:
        def report(result: dict[str, Any]) -> str:
            score = f"{number(result['mean_return'])} ± {number(result['std_return'])}"
            falls = "" if result["falls"] is None else f", {result['falls']:,} with a fall"
            return f"Test of {_title(checkpoint)}: {score} over {result['episodes']:,} episodes{falls}"

        self._command(status, "Testing", ["eval", "--checkpoint", checkpoint, *options], report)

    async def evaluate_as_asked(self, status: Status, checkpoint: str) -> None:
        explanation = "How many episodes to play, then the seed of the first:"
        prompt = Prompt(f"Test {_title(checkpoint)}", explanation, "100 0", _parse_episodes)
        await prompt.ask(lambda options: self.evaluate(status, checkpoint, *options))

    def record(self, status: Status, checkpoint: str) -> None:
        path = unused(self.folder_of(status).path, f"video-{checkpoint}", ".mp4")
        arguments = ["video", "--checkpoint", checkpoint, "-o", str(path)]
        self._command(status, "Recording", arguments, lambda _: f"Saved {shortest(path)}")

    async def export(self, status: Status, checkpoint: str) -> None:
        def export(kind: str) -> None:
            path = unused(self.folder_of(status).path, f"policy-{checkpoint}", f".{kind}")
            arguments = ["export", "--checkpoint", checkpoint, "--format", kind, "-o", str(path)]
            self._command(status, "Exporting", arguments, lambda _: f"Exported {shortest(path)}")

        options = [Option(kind, kind, purpose) for kind, purpose in _FORMATS.items()]
        await Picker(f"Export {_title(checkpoint)} of {status.name}", options).ask(export)

    def _command(self, status: Status, doing: str, arguments: list[str], report: Callable[[Any], str]) -> None:
        notes = self.notes.setdefault(status.name, {})
        if notes.get(doing) == doing + _WORKING:
            self.deck.say(f"Still {doing.lower()} {status.name}.")
            return
        notes[doing] = doing + _WORKING
        self.show_selected()
        self.attempt(partial(self._report, status, doing, arguments, report))

    async def _report(self, status: Status, doing: str, arguments: list[str], report: Callable[[Any], str]) -> None:
        notes = self.notes.setdefault(status.name, {})
        try:
            output = await in_process("gymdeck", *arguments, status.name, "--home", str(self.deck.home.path), "--json")
            notes[doing] = report(json.loads(output))
            self.deck.say(f"{status.name}: {notes[doing]}")
        except Exception:
            del notes[doing]
            raise
        finally:
            self.show_selected()


def _parse_episodes(text: str) -> list[str]:
    from gymdeck.engine.config.schema import parse_value

    if not 1 <= len(words := text.split()) <= 2:
        raise InputError("Give the number of episodes, and if you like a seed: 100 0")
    episodes, seed, *_ = *words, "0"
    return ["--episodes", str(parse_value("eval.episodes", episodes)), "--seed", str(parse_value("run.seed", seed))]


def _title(checkpoint: str) -> str:
    return "the best policy" if checkpoint == "best" else f"checkpoint {checkpoint}"
