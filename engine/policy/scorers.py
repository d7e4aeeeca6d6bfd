"""Scoring on a built-in task, in helper processes that hold both the task and the policy."""

import os
import queue
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import Episode
from gymdeck.engine.envs.hosts import Hosts
from gymdeck.engine.envs.probe import open_hosts
from gymdeck.engine.errors import RunError
from gymdeck.engine.helper_process import Channel, Ended, HelperProcess
from gymdeck.engine.policy.inputs import Scaling
from gymdeck.engine.policy.policy import Policy, PolicySpec
from gymdeck.engine.policy.scoring import HostScorer, Scorer, chunks, copies_for, play_on
from gymdeck.engine.processes import STOP_SIGNALS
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
    """A pool of scoring processes. Episodes are split the same way for any pool size, so results are the same."""

    def __init__(self, config: Config, processes: int, niceness: int) -> None:
        self._config, self._size, self._niceness = config, processes, niceness
        self._threads = ThreadPoolExecutor(processes)
        self._idle: queue.SimpleQueue[HelperProcess] = queue.SimpleQueue()
        self._all: list[HelperProcess] = []
        self._lock = threading.Lock()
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
        with self._lock:
            self._closed = True
        for process in self._all:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._all:
            process.close()

    def _ask(self, job: Job) -> list[Episode]:
        with self._lock:
            if self._idle.empty() and not self._closed:
                # Linux shares the processor among sessions first, so niceness counts only within one.
                self._all.append(HelperProcess(__name__, str(self._niceness), own_session=False))
                self._idle.put(self._all[-1])
            process = self._idle.get_nowait()
        process.send(job)
        try:
            episodes = process.receive(list[Episode])
        except Ended as error:
            raise RunError(f"The environment ended its process in evaluation, with status {error.status}.") from None
        except RunError as error:
            raise RunError(f"In evaluation: {error}") from None
        self._idle.put(process)
        return episodes


def main(parent: Channel, niceness: str) -> None:
    os.nice(int(niceness))
    # A shutdown signals every process at once, and the run should then save, not fail.
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    # A built-in task's episodes depend on their seeds alone, so its copies can serve one job after another.
    hosts: Hosts | None = None
    while True:
        job = parent.receive(Job)
        weights, mean, scale = (np.frombuffer(data, np.float32) for data in job.arrays)
        policy = Policy(job.spec, weights, Scaling(mean, scale))
        if not hosts or hosts.count != copies_for(job.seeds):
            if hosts:
                hosts.close()
            hosts = open_hosts(job.config, None, copies_for(job.seeds), 1)
        parent.send(play_on(hosts, job.config, policy, job.seeds))
