"""The real commands, on a real pseudo-terminal."""

import os
import pty
import select
import subprocess
import sys
import termios

import psutil
import pytest

from gymdeck.engine.runs import control
from tests.support import eventually
from tests.tui.driving import RANDOM, stored


@pytest.fixture
def on_terminal(deck):
    started = []

    def start(*arguments):
        outer, inner = pty.openpty()
        termios.tcsetwinsize(inner, (24, 80))
        command = [sys.executable, "-P", "-m", "gymdeck", "--home", str(deck.home.path), *arguments]
        # It is not this process's controlling terminal, so closing it sends no signal.
        started.append(subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, start_new_session=True))
        os.close(inner)
        return started[-1], outer

    yield start
    for process in started:
        process.kill()
        process.wait()


def read_until(terminal, text):
    seen = b""
    while text.encode() not in seen:
        assert select.select([terminal], [], [], 120)[0], seen
        seen += os.read(terminal, 1 << 16)


def test_watch_plays_and_ends_with_its_frame_process_when_the_terminal_is_lost(deck, on_terminal):
    control.launch(deck.create("cart", {**RANDOM, "run.steps": 100})).wait()
    process, terminal = on_terminal("watch", "cart", "--checkpoint", "last")
    read_until(terminal, "last · trained")
    os.write(terminal, b"]")
    read_until(terminal, "×2")
    (frames,) = psutil.Process(process.pid).children()
    os.close(terminal)
    assert process.wait(120) != 0
    eventually(lambda: not frames.is_running() or frames.status() == psutil.STATUS_ZOMBIE)


def test_watch_with_no_run_plays_the_walker_that_comes_with_gymdeck(on_terminal):
    process, terminal = on_terminal("watch")
    read_until(terminal, "best · trained")
    os.write(terminal, b"q")
    read_until(terminal, "\x1b[?1049l")
    assert process.wait(120) == 0


def test_the_app_loads_no_numpy_and_gives_the_terminal_back(deck, on_terminal):
    stored(deck, "one")
    process, terminal = on_terminal()
    read_until(terminal, "Metrics · one")
    assert not any("numpy" in each.path for each in psutil.Process(process.pid).memory_maps())
    os.write(terminal, b"q")
    read_until(terminal, "\x1b[?1049l")
    assert process.wait(120) == 0
    os.close(terminal)


def test_bad_requests_end_with_a_message(deck):
    stored(deck, "empty")
    assert "needs a terminal" in deck.call(status=2)[1]
    assert "no checkpoint yet" in deck.call("watch", "empty", status=2)[1]
    assert "Did you mean empty?" in deck.call("watch", "emty", status=2)[1]
