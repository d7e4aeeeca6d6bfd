"""The copies of an environment, wherever they live: in host processes, or for a built-in task in this one."""

import dataclasses
import itertools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.process import EnvError, HostProcess
from gymdeck.engine.envs.python import program
from gymdeck.engine.envs.spec import DEFAULT_LIMITS, EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.host.host import Host
from gymdeck.engine.host.serve import explain
from gymdeck.engine.host.specs import ActionSpec, ObservationSpec


class Facts(msgspec.Struct):
    """What a host says of the environment that it made."""

    observations: ObservationSpec
    actions: ActionSpec
    # The observation and action spaces, as they print.
    spaces: list[str]
    # The name of the unwrapped environment's class.
    kind: str
    fps: float
    action_names: list[str]
    python: str
    limit: int | None
    threshold: float | None
    # The normalising wrappers that were taken off.
    removed: list[str] = []
    packages: dict[str, str] = {}

    def check_like(self, trained: EnvironmentSpec, name: str) -> None:
        """Refuse an environment that a policy for `trained` cannot play. Only the bounds of observations may differ."""

        def unbounded(seen: ObservationSpec) -> tuple[Any, ...]:
            return seen.image, [dataclasses.replace(leaf, low=(), high=()) for leaf in seen.leaves]

        if unbounded(self.observations) != unbounded(trained.observations):
            raise InputError(f"{name} has other observations than the policy learns on: {self.spaces[0]:.200}.")
        if self.actions.parts != trained.actions.parts:
            raise InputError(f"{name} has other actions than the policy learns on: {self.spaces[1]:.200}.")

    def limit_beside(self, trained: Facts, usual: int) -> int:
        """The time limit for a policy from another environment: this one's own, if the two declare different ones."""
        return usual if self.limit == trained.limit else self.limit or DEFAULT_LIMITS[0]

    def env_spec(self, config: Config) -> EnvironmentSpec:
        limit = config.env.max_episode_steps or self.limit or DEFAULT_LIMITS[0]
        # Agents that value each action choose among all the combinations at once.
        by_value = bool(config.agent.name) and agent_info(config.agent.name).actions in ("discrete", "either")
        joint = by_value and len(self.actions.counts) > 1 and not self.actions.size
        actions = dataclasses.replace(self.actions, joint=joint, masked=config.env.masks)
        return EnvironmentSpec(self.observations, actions, limit, self.threshold)


class Site(NamedTuple):
    """Where hosts run, and the part of their request that says how to load the user's code."""

    folder: Path
    request: dict[str, Any]
    # Whether each copy needs a process of its own.
    apart: bool = False
    slowest: float = 0.0


BUILT_IN = Site(Path("/"), {"files": None})


class _Within:
    """A host in this process, with the interface of a `HostProcess`."""

    def __init__(self) -> None:
        self.host: Any = None
        self._result: Any = None

    def send(self, name: str, *arguments: Any) -> None:
        if name == "open":
            self.host, arguments = Host(arguments[0], None, None), ()
        try:
            self._result = getattr(self.host, name)(*arguments)
        except InputError:
            raise
        except Exception as error:
            raise EnvError(explain(error)) from error

    def receive(self) -> Any:
        return self._result

    def dismiss(self) -> None:
        if self.host:
            self.host.close()

    def wait(self) -> None:
        pass


class Hosts:
    """`count` copies, shared out in order among `processes` hosts. With none, a built-in task runs within this one."""

    def __init__(
        self,
        config: Config,
        site: Site,
        count: int,
        processes: int,
        *,
        render: bool = False,
        trial: bool = False,
        niceness: int = 0,
        cancel: threading.Event | None = None,
    ) -> None:
        self.count, env = count, config.env
        processes = count if site.apart else min(processes, count)
        edges = [count * place // max(1, processes) for place in range(max(1, processes) + 1)]
        self.shares = [slice(*pair) for pair in itertools.pairwise(edges)]
        self.members: list[HostProcess | _Within] = []
        request = {
            "config": msgspec.msgpack.encode(Config(env=env, atari=config.atari)) if site is BUILT_IN else None,
            **{name: getattr(env, name) for name in ("id", "image_shrink", "grey")},
            **{"kwargs": msgspec.to_builtins(env.kwargs), "render": render, "trial": trial, "niceness": niceness},
            "rule": config.agent.rule,
            **site.request,
        }
        try:
            for share in self.shares:
                self.members.append(self._start(config, site, processes, trial) if processes else _Within())
                self.members[-1].send("open", {**request, "count": share.stop - share.start})
            self.cancel_on(cancel or threading.Event())
            self.facts: Facts = msgspec.convert([member.receive() for member in self.members][0], Facts)  # noqa: RUF015
        except BaseException:
            self.close()
            raise

    @property
    def within(self) -> Any:
        """The first copy itself, if it is in this process."""
        return self.members[0].host.envs[0] if isinstance(self.members[0], _Within) else None

    def cancel_on(self, event: threading.Event) -> None:
        """While the event is set, a call that has to wait raises `Abandoned`."""
        for member in self.members:
            if isinstance(member, HostProcess):
                member.cancel = event

    def give_up_after(self, seconds: float) -> None:
        """From now on, a call that is silent for this long counts as hung."""
        for member in self.members:
            if isinstance(member, HostProcess):
                member.timeout = seconds

    def ask(self, name: str, *arguments: Any) -> list[Any]:
        """Each host's answer. They work side by side."""
        for member in self.members:
            member.send(name, *arguments)
        return [member.receive() for member in self.members]

    def share_out(self, name: str, *columns: Sequence[Any] | np.ndarray) -> list[Any]:
        """As `ask`, with each host given its copies' part of each column."""
        if len(self.members) == 1:
            self.members[0].send(name, *columns)
            return [self.members[0].receive()]
        for member, share in zip(self.members, self.shares, strict=True):
            member.send(name, *(column[share] for column in columns))
        return [member.receive() for member in self.members]

    def close(self) -> None:
        members, self.members = self.members, []
        for member in members:
            member.dismiss()
        for member in members:
            member.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @staticmethod
    def _start(config: Config, site: Site, siblings: int, quiet: bool) -> HostProcess:
        python, timeout = program(config.env.python), config.env.timeout
        process = HostProcess(python, site.folder, timeout=timeout, siblings=siblings, quiet=quiet)
        process.slowest = site.slowest
        return process
