"""The live view. Another process plays the policy; this only draws the frames that it sends."""

import asyncio
import functools
import threading
from pathlib import Path

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from gymdeck.engine.errors import RunError
from gymdeck.engine.helper_process import Ended, HelperProcess
from gymdeck.engine.view.messages import LIVE, Frame, Span, View
from gymdeck.engine.words import number
from gymdeck.tui.formatting import cell
from gymdeck.tui.jobs import next_message, start_worker
from gymdeck.tui.widgets.text_widget import TextWidget

_FRAME_PROCESS = "gymdeck.engine.view.stream"
_CAPTION_HEIGHT = 2
# Moving down the list of runs should not start a process for each.
_SECONDS_BEFORE_SWITCHING = 0.25


class LiveView(TextWidget, can_focus=True):
    class Failed(Message):
        pass

    def __init__(self, code: Path | None = None) -> None:
        """`code` is a folder of frozen files to play in place of the run's own."""
        super().__init__()
        self._code = str(code or "")
        # The run's folder and the checkpoint.
        self.playing: tuple[Path, str] | None = None
        self.frame = Frame()
        self.frames_received = 0
        self.process: HelperProcess | None = None
        self._speed, self._frozen, self._hidden, self._skips = 1.0, False, False, 0
        self._told: View | None = None
        self._rows: list[list[Span]] = []

    def play(self, folder: Path, checkpoint: str = LIVE) -> None:
        if self.playing != (folder, checkpoint):
            delay = _SECONDS_BEFORE_SWITCHING if self.playing else 0
            self.playing, self._frozen = (folder, checkpoint), False
            self._take(Frame())
            start_worker(self, functools.partial(self._receive, folder, checkpoint, delay), "frames")

    def stop(self) -> None:
        self.playing = None
        self.workers.cancel_node(self)

    def set_hidden(self, hidden: bool) -> None:
        """Nothing is played while nobody can see it."""
        self._hidden = hidden
        self._tell()

    def action_freeze(self) -> None:
        self._frozen = not self._frozen
        self._tell()

    def action_speed(self, factor: float) -> None:
        self._speed = min(16, max(0.125, self._speed * factor))
        self._tell()

    def action_skip(self) -> None:
        self._skips, self._frozen = self._skips + 1, False
        self._tell()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._tell())

    def on_resize(self) -> None:
        self._tell()

    def render_line(self, y: int) -> Strip:
        width, height = self._drawn_size
        if not self._rows:
            return super().render_line(y)
        if y >= height - _CAPTION_HEIGHT:
            return self.to_strip(self._actions(width) if y == height - 1 else self._scores(width), width)
        spans, base = self._rows[y] if y < len(self._rows) else [], self._drawn_style
        length = sum(len(span[0]) for span in spans)
        margin = max(0, width - length) // 2
        segments = [Segment(" " * margin, base), *(Segment(text, _style(*colours)) for text, *colours in spans)]
        return Strip(segments, margin + length).adjust_cell_length(width, base)

    def draw(self, width: int, height: int) -> list[Text]:
        colour = self.palette.bad if self.frame.error else self.palette.muted
        lines = self.wrap(self.frame.error or "Starting the environment…", width - 4, colour)
        for line in lines:
            line.align("center", width)
        return [Text()] * ((height - len(lines)) // 2) + lines

    async def _receive(self, folder: Path, checkpoint: str, delay: float) -> None:
        await asyncio.sleep(delay)
        process = HelperProcess(_FRAME_PROCESS, str(folder), checkpoint, self._code)
        self.process, self._told = process, None
        try:
            self._tell()
            while True:
                frame = await next_message(process, Frame)
                self.frames_received += 1
                for notice in set(frame.notices) - set(self.frame.notices):
                    self.notify(notice, severity="warning", markup=False)
                self._take(frame)
        except RunError as error:
            self._take(Frame(error="The environment ended its process." if isinstance(error, Ended) else str(error)))
            self.post_message(self.Failed())
        finally:
            self.process = None if self.process is process else self.process
            process.kill()
            threading.Thread(target=process.close, daemon=True).start()

    def _tell(self) -> None:
        width, height = self.size
        paused = self._frozen or self._hidden
        view = View(width, height - _CAPTION_HEIGHT, self.app.current_theme.dark, self._speed, paused, self._skips)
        if self.process and view != self._told and min(view.columns, view.rows) > 0:
            self._told = view
            self.process.send(view)
        self._update_titles()

    def _take(self, frame: Frame) -> None:
        width, height = self.size
        room, before = height - _CAPTION_HEIGHT, self._rows
        blank: list[list[Span]] = [[]] * max(0, (room - len(frame.picture)) // 2)
        self.frame, self._rows = frame, blank + frame.picture if frame.picture else []
        self._update_titles()
        if not before or len(before) != len(self._rows):
            self.redraw()
            return
        changed = [Region(0, y, width, 1) for y, row in enumerate(self._rows) if row != before[y]]
        self.refresh(*changed, Region(0, room, width, _CAPTION_HEIGHT))

    def _update_titles(self) -> None:
        frame, name = self.frame, self.playing[0].name if self.playing else ""
        notes = [
            "frozen" if self._frozen else "" if self._speed == 1 else f"×{self._speed:g}",
            f"{frame.source} · trained {frame.env_steps:,} steps" if frame.source else "",
        ]
        self.set_titles(f"Live view · {name}", " · ".join(filter(None, notes)))

    def _scores(self, width: int) -> Text:
        frame, muted = self.frame, self.palette.muted
        if not frame.source:
            return Text.assemble((" Waiting for the run's first policy…", muted))
        facts = {"return": number(frame.score), "step": f"{frame.step}", "last": number(frame.last_score)}
        line = Text()
        for word, value in {**facts, "episode": f"{frame.episode}"}.items():
            if len(line) + len(word) + 8 <= width:
                line += Text.assemble((f" {word} ", muted), cell(value, max(6, len(value)), "bold"))
        return line

    def _actions(self, width: int) -> Text:
        palette, actions, line = self.palette, self.frame.actions, Text()
        if self.frame.discrete:
            fits = sum(len(name) + 2 for name, _ in actions) <= width
            for name, chosen in actions:
                if chosen or fits:
                    line.append(f" {name} ", f"bold reverse {palette.accent}" if chosen else palette.muted)
            return line
        half = min(8, (width - sum(len(name) + 3 for name, _ in actions)) // max(1, 2 * len(actions)))
        for name, value in actions:
            if half < 1:
                line.append("▁▂▃▄▅▆▇█"[round(3.5 * (max(-1, min(1, value)) + 1))], palette.accent)
                continue
            filled = min(half, round(abs(value) * half))
            sides = (filled, 0) if value < 0 else (0, filled)
            line += Text.assemble(
                (f" {name} ", palette.muted),
                ("─" * (half - sides[0]), palette.line),
                ("━" * sides[0], palette.warning),
                ("┼", palette.line),
                ("━" * sides[1], palette.accent),
                ("─" * (half - sides[1]), palette.line),
            )
        return line


@functools.lru_cache(maxsize=8192)
def _style(front: int, back: int) -> Style:
    return Style.from_color(*(Color.from_rgb(*colour.to_bytes(3)) for colour in (front, back)))
