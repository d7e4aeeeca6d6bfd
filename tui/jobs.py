"""Work that takes a while, done where it cannot hold up a key."""

import asyncio
import os
import signal
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import msgspec
from textual.dom import DOMNode

from gymdeck.engine.errors import RunError
from gymdeck.engine.helper_process import HelperProcess
from gymdeck.engine.processes import spawn


def start_worker(node: DOMNode, work: Callable[[], Any], only_newest: str = "") -> None:
    """Await `work()` for as long as the node exists. Earlier work with the same `only_newest` is cancelled."""
    node.run_worker(work, group=only_newest or "default", exclusive=bool(only_newest))


async def in_thread[Result](work: Callable[..., Result], *arguments: Any, finish: bool = False) -> Result:
    """Quitting waits only for work that has to `finish`, unlike with `asyncio.to_thread`."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=not finish).start()
    return await asyncio.wrap_future(future)


async def next_message[Result](process: HelperProcess, kind: type[Result]) -> Result:
    """As `process.receive`, without blocking the app."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(process, readable.set)
    try:
        await asyncio.sleep(0)  # Keys get their turn even if messages never stop.
        while True:
            with suppress(TimeoutError):
                return process.receive(kind, timeout=0)
            readable.clear()
            await readable.wait()
    finally:
        loop.remove_reader(process)


async def in_process(module: str, *arguments: str) -> bytes:
    """The JSON that a "gymdeck" command prints, or a helper module's answer as JSON.

    Raises RunError if the process fails. If the caller is cancelled, the process is ended.
    """
    return await (_run_command(*arguments) if module == "gymdeck" else _ask_helper(module, *arguments))


async def _ask_helper(module: str, *arguments: str) -> bytes:
    process = HelperProcess(module, *arguments)

    def answer() -> bytes:
        with process:
            return msgspec.json.encode(process.receive(object))

    try:
        return await in_thread(answer)
    finally:
        process.kill()


async def _run_command(*arguments: str) -> bytes:
    """A command is interrupted and not killed, so that it removes what it has half written."""
    process = spawn("gymdeck", *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        output, errors = await in_thread(process.communicate)
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)
        raise
    if process.returncode:
        last_words = errors.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("gymdeck: ")
        raise RunError(last_words or f"It ended with status {process.returncode}.")
    return output
