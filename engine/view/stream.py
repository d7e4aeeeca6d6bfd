"""The live view's helper process: it plays a run's policy at natural speed, receiving `View`s and sending `Frame`s."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from gymdeck.engine.helper_process import Channel
from gymdeck.engine.policy.player import Moment, Player
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.runs.code import code_to_play
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.tasks.catalog import family_of
from gymdeck.engine.tasks.family import Family
from gymdeck.engine.view.actions import is_one_choice, show_action
from gymdeck.engine.view.cells import fit, to_cells
from gymdeck.engine.view.grids import draw_grid
from gymdeck.engine.view.messages import LIVE, Frame, Picture, View
from gymdeck.engine.view.source import Source

_MOST_FRAMES_A_SECOND = 30
# While the run trains, frames are left out so that drawing takes no more than this share of a core.
_DRAWING_SHARE = 0.07
_SECONDS_AFTER_EPISODE = 0.7


class Stream:
    def __init__(self, run: Run, checkpoint: str, code: str, viewer: Channel) -> None:
        self._source = Source(run, checkpoint)
        self._source.update()
        folder, notices = (Path(code), []) if code else code_to_play(run, latest=False)
        config = run.config().for_evaluation()
        self._player = Player(config, folder)
        # A family's hooks read the environment itself, which is in this process only for a built-in task.
        self._env: Any = self._player.env and self._player.env.unwrapped
        self._family = family_of(config.env.id) if self._env else Family()
        self._viewer = viewer
        self._frame = Frame(notices=notices)
        self._next_frame = 0.0
        self._view = View(0, 0)
        self._receive_view(None)

    def run(self) -> None:
        self._source.update()
        if self._source.policy is None:
            self._player.reset(0)
            self._send()
        while self._source.policy is None:
            self._wait_until(time.monotonic() + 0.1)
            self._source.update()
        while True:
            self._play(self._source.policy)

    def _play(self, policy: Policy) -> None:
        label, skips, due = self._source.label, self._view.skips, time.monotonic()
        is_stuck = self._family.stuck_detector(self._env)
        self._frame.episode += 1
        for moment in self._player.play(policy, seed=self._frame.episode - 1):
            rate = self._player.fps * self._view.speed
            self._update_frame(policy, moment)
            stride = math.ceil(rate / _MOST_FRAMES_A_SECOND)
            if moment.over or (moment.steps % stride == 0 and time.monotonic() >= self._next_frame):
                self._send()
            # After a pause or a stall, go on from now rather than racing to catch up.
            due = max(due, time.monotonic() - 0.25) + (_SECONDS_AFTER_EPISODE if moment.over else 1 / rate)
            self._wait_until(due)
            self._source.update()
            if (label, skips) != (self._source.label, self._view.skips) or policy is not self._source.policy:
                return
            if label == LIVE and is_stuck():
                return
        self._frame.last_score = self._frame.score

    def _update_frame(self, policy: Policy, moment: Moment) -> None:
        frame, actions = self._frame, policy.spec.env_spec.actions
        frame.source, frame.env_steps = self._source.label, policy.env_steps
        frame.step, frame.score = moment.steps, moment.score
        frame.actions, frame.discrete = show_action(self._player.facts, actions, moment.action), is_one_choice(actions)

    def _send(self) -> None:
        began, used = time.monotonic(), time.process_time()
        self._frame.picture = self._draw()
        self._viewer.send(self._frame)
        if self._source.label == LIVE:
            self._next_frame = began + min(0.5, (time.process_time() - used) / _DRAWING_SHARE)

    def _draw(self) -> Picture:
        view = self._view
        pixels = self._family.draw(self._env, view.columns, view.rows, view.dark)
        if pixels is not None:
            return to_cells(pixels)
        board = self._family.board(self._env)
        grid = draw_grid(board, self._source.policy, view) if board else None
        return grid or to_cells(fit(self._player.frame(), view.columns, view.rows))

    def _wait_until(self, due: float) -> None:
        """Also wait out a pause, and draw again whenever the view changes."""
        while self._receive_view(None if self._view.paused else max(0, due - time.monotonic())):
            self._send()

    def _receive_view(self, seconds: float | None) -> bool:
        """Whether the viewer sent a view within that time. Of several, the newest counts."""
        received = False
        with suppress(TimeoutError):
            while True:
                self._view = self._viewer.receive(View, 0 if received else seconds)
                received = True
        return received


def main(parent: Channel, folder: str, checkpoint: str, code: str) -> None:
    """`code` is a folder of frozen files to play in place of the run's own, or empty."""
    Stream(Run(Path(folder)), checkpoint, code, parent).run()
