"""Using the app as a person does: by keys, and by what is on the screen."""

import asyncio
import time

from textual import events
from textual.geometry import Region
from textual.keys import _character_to_key

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.runs.create import store_run

RANDOM = {"env.id": "CartPole-v1", "agent.name": "random", "run.threads": 1, "run.steps": 300_000}
ENDLESS = {"run.steps": 10**9, "run.stop_when_solved": False, "eval.every": 0, "run.threads": 1}


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.main = self.app.screen

    def text(self):
        """What the visible widgets of the top screen draw, borders and messages included."""
        widgets = [each for each in self.app.screen.query("*") if each.region and not each.is_container]
        lines = [str(each.border_title or "") for each in self.app.screen.query("#box")]
        for widget in widgets:
            lines += [strip.text for strip in widget.render_lines(Region(0, 0, *widget.region.size))]
        return "\n".join(lines)

    async def press(self, *keys):
        """All at once, as a fast typist or a slow connection delivers them."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            self.app.post_message(events.Key(_character_to_key(key) if len(key) == 1 else key, character))
        done = asyncio.Event()
        if self.app.call_later(done.set):
            await self.until(lambda: done.is_set() or not self.app.is_running)
        await self.pilot.pause(0.02)

    async def until(self, condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert self.app.return_code in (None, 0), "the app crashed"
            assert time.monotonic() < deadline, f"it never happened:\n{self.text()}"
            await asyncio.sleep(0.02)
        return result

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text() for text in texts))

    async def opens(self, screen, *keys):
        await self.press(*keys)
        await self.until(lambda: type(self.app.screen).__name__ == screen)
        await self.pilot.pause(0.02)
        return self.app.screen

    async def edits(self, key, text):
        """In the settings form."""
        await self.press("ctrl+f", *key, "enter", *text)
        assert self.app.screen.list.current.key == key


def stored(deck, name, state="finished", values=None, **status):
    """A run that nothing trained."""
    run = store_run(deck.home, with_values(Config(), {**RANDOM, **(values or {})}), name)
    before = run.status()
    for field, value in {"state": state, **status}.items():
        setattr(before, field, value)
    run.write_status(before)
    return run


def write_table(run, table, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    run.table_file(table).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
