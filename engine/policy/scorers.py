"""Scoring on a built-in task, in processes that hold both it and the policy. Run as a module, this is one of them."""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import Episode
from gymdeck.engine.envs.hosts import Hosts
from gymdeck.engine.envs.probe import open_hosts
from gymdeck.engine.errors import RunError, describe
from gymdeck.engine.policy.inputs import Scaling
from gymdeck.engine.policy.policy import Policy, PolicySpec
from gymdeck.engine.policy.scoring import HostScorer, Scorer, chunks, copies_for, play_on
from gymdeck.engine.processes import STOP_SIGNALS, spawn, take_stdout
from gymdeck.engine.tasks.catalog import is_built_in


class Job(msgspec.Struct):
    config: Config
    spec: PolicySpec
    # The weights, mean and scale, as float32.
    arrays: tuple[bytes, bytes, bytes]
    seeds: list[int]


def open_scorer(
    config: Config, code: Path, episodes: int, cores: int, *, niceness: int = 0, lent: Hosts | None = None
) -> Scorer:
    """`episodes` and `lent` are as for `HostScorer`."""
    if is_built_in(config.env.id, config.env.python):
        return Scorers(config, cores, niceness)
    return HostScorer(config, code, episodes, niceness, lent)


class Scorers:
    """A pool of playing processes. How episodes are split up does not depend on its size, so nor do results."""

    def __init__(self, config: Config, processes: int, niceness: int) -> None:
        self._config, self._size = config, processes
        self._arguments = (str(niceness), str(os.getpid()))
        self._threads = ThreadPoolExecutor(processes)
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        self._all: list[subprocess.Popen[bytes]] = []
        self._guard = threading.Lock()
        self._closed = False

    def play(self, policy: Policy, seeds: Sequence[int], carried: str | None = None) -> Iterator[list[Episode]]:
        weights, mean, scale = (array.astype(np.float32).tobytes() for array in (policy.weights, *policy.scaling))
        running: deque[Future[list[Episode]]] = deque()
        for chunk in chunks(seeds, min(5, -(-len(seeds) // 2)), carried is not None):
            if len(running) == self._size:
                yield running.popleft().result()
            job = Job(self._config, policy.spec, (weights, mean, scale), list(chunk))
            running.append(self._threads.submit(self._ask, job))
        while running:
            yield running.popleft().result()

    def close(self) -> None:
        with self._guard:
            self._closed = True
        for process in self._all:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._all:
            with suppress(BrokenPipeError), process:
                pass

    def _ask(self, job: Job) -> list[Episode]:
        with self._guard:
            if self._idle.empty() and not self._closed:
                # Linux shares the processor among sessions first, so niceness counts only within one.
                pipes: dict[str, Any] = {
                    "stdin": subprocess.PIPE,
                    "stdout": subprocess.PIPE,
                    "start_new_session": False,
                }
                self._all.append(spawn(f"{__package__}.scorers", *self._arguments, **pipes))
                self._idle.put(self._all[-1])
            process = self._idle.get_nowait()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            _write(process.stdin, job)
        if not (message := _read(process.stdout)):
            raise RunError(f"The environment ended its process in evaluation, with status {process.wait()}.")
        self._idle.put(process)
        answer: list[Episode] | str = msgspec.msgpack.decode(message, type=list[Episode] | str)
        if isinstance(answer, str):
            raise RunError(f"In evaluation: {answer}")
        return answer


def _write(stream: IO[bytes], value: object) -> None:
    message = msgspec.msgpack.encode(value)
    stream.write(len(message).to_bytes(8) + message)
    stream.flush()


def _read(stream: IO[bytes]) -> bytes:
    size = int.from_bytes(stream.read(8))
    return message if len(message := stream.read(size)) == size else b""


def _serve(niceness: int, parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    os.nice(niceness)
    # A shutdown signals every process at once, and the run should then save, not fail.
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    # A built-in task's episodes depend on their seeds alone, so its copies can serve one job after another.
    hosts: Hosts | None = None
    with take_stdout() as channel:
        while message := _read(sys.stdin.buffer):
            job: Job = msgspec.msgpack.decode(message, type=Job)
            weights, mean, scale = (np.frombuffer(data, np.float32) for data in job.arrays)
            try:
                policy = Policy(job.spec, weights, Scaling(mean, scale))
                if not hosts or hosts.count != copies_for(job.seeds):
                    if hosts:
                        hosts.close()
                    hosts = open_hosts(job.config, None, copies_for(job.seeds), 1)
                _write(channel, play_on(hosts, job.config, policy, job.seeds))
            except Exception as error:
                _write(channel, describe(error))


if __name__ == "__main__":
    _serve(int(sys.argv[1]), int(sys.argv[2]))
