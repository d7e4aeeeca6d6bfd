"""The frame process: plays a run's policy at natural speed, reading `View`s and writing `Frame`s.

Run as a module, with the run's folder, a checkpoint, and a folder of code if it is not to be the run's own.
"""

import math
import os
import select
import sys
import time
from collections import deque
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from gymdeck.engine.errors import describe
from gymdeck.engine.policy.player import Moment, Player
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.processes import take_stdout
from gymdeck.engine.runs.code import code_to_play
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.view.actions import show_action
from gymdeck.engine.view.cells import fit, to_cells
from gymdeck.engine.view.grids import draw_grid
from gymdeck.engine.view.messages import LIVE, Frame, Picture, View
from gymdeck.engine.view.source import Source
from gymdeck.engine.view.walker import draw_walker

_MOST_FRAMES_A_SECOND = 30
# While the run trains, frames are left out so that drawing takes no more than this share of a core.
_DRAWING_SHARE = 0.07
_SECONDS_AFTER_EPISODE = 0.7
# A walker in training that gains no ground in this many steps makes way for the next episode.
_STUCK_STEPS = 150


class Stream:
    def __init__(self, run: Run, checkpoint: str, code: str, channel: BinaryIO) -> None:
        self._source = Source(run, checkpoint)
        self._source.update()
        folder, notices = (Path(code), []) if code else code_to_play(run, latest=False)
        self._player = Player(run.config(), folder)
        # Built-in walkers and grid worlds are drawn from their state.
        self._env: Any = self._player.env and self._player.env.unwrapped
        self._walks = type(self._env).__module__.endswith(".bipedal_walker")
        self._channel, self._unread = channel, b""
        self._frame = Frame(notices=notices)
        self._next_frame = 0.0
        self._view = View(0, 0)
        while not self._listen(None):
            pass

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
        ground: deque[float] = deque(maxlen=_STUCK_STEPS)
        self._frame.episode += 1
        for moment in self._player.play(policy, seed=self._frame.episode - 1):
            rate = self._player.fps * self._view.speed
            self._note(policy, moment)
            stride = math.ceil(rate / _MOST_FRAMES_A_SECOND)
            if moment.over or (moment.steps % stride == 0 and time.monotonic() >= self._next_frame):
                self._send()
            # After a pause or a stall, go on from now rather than racing to catch up.
            due = max(due, time.monotonic() - 0.25) + (_SECONDS_AFTER_EPISODE if moment.over else 1 / rate)
            self._wait_until(due)
            self._source.update()
            if (label, skips) != (self._source.label, self._view.skips):
                return
            if self._walks and label == LIVE:
                ground.append(self._env.hull.position.x)
                if len(ground) == _STUCK_STEPS and ground[-1] - ground[0] < 0.3:
                    return
        self._frame.last_score = self._frame.score

    def _note(self, policy: Policy, moment: Moment) -> None:
        frame, env_spec = self._frame, policy.spec.env_spec.actions
        frame.source, frame.env_steps = self._source.label, policy.env_steps
        frame.step, frame.score = moment.steps, moment.score
        frame.actions, frame.discrete = show_action(self._player.facts, moment.action), env_spec.discrete

    def _send(self) -> None:
        began, used = time.monotonic(), time.process_time()
        self._frame.picture = self._draw()
        _write(self._channel, self._frame)
        if self._source.label == LIVE:
            self._next_frame = began + min(0.5, (time.process_time() - used) / _DRAWING_SHARE)

    def _draw(self) -> Picture:
        view = self._view
        if self._walks:
            return to_cells(draw_walker(self._env, view))
        grid = draw_grid(self._env, self._source.policy, view)
        return grid or to_cells(fit(self._player.frame(), view.columns, view.rows))

    def _wait_until(self, due: float) -> None:
        """Also wait out a pause, and draw again whenever the view changes."""
        while self._listen(None if self._view.paused else max(0, due - time.monotonic())):
            self._send()

    def _listen(self, seconds: float | None) -> bool:
        """Whether the viewer sent a view within that time."""
        if not select.select([0], [], [], seconds)[0]:
            return False
        if not (received := os.read(0, 65536)):
            raise SystemExit
        *lines, self._unread = (self._unread + received).split(b"\n")
        if lines:
            self._view = msgspec.json.decode(lines[-1], type=View)
        return bool(lines)


def _write(channel: BinaryIO, frame: Frame) -> None:
    channel.write(msgspec.json.encode(frame) + b"\n")
    channel.flush()


if __name__ == "__main__":
    with take_stdout() as _channel:
        try:
            Stream(Run(Path(sys.argv[1])), sys.argv[2], sys.argv[3], _channel).run()
        except Exception as _error:
            _write(_channel, Frame(error=describe(_error)))
