"""Trying an environment in hosts of its own: does it keep to the API, what does it cost, and how do copies behave?

The first host plays a few dozen random steps, then others, and then the first ones again. Further hosts play those
first steps beside other copies. Where the same seeds and actions give other results, something is shared or kept.
"""

import itertools
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Traits
from gymdeck.engine.envs.hosts import BUILT_IN, Facts, Hosts, Site
from gymdeck.engine.envs.process import EnvError
from gymdeck.engine.envs.random_actions import random_actions
from gymdeck.engine.envs.spec import DEFAULT_LIMITS
from gymdeck.engine.errors import InputError
from gymdeck.engine.host.copies import Rules

# Each stretch of play has at most this many ticks, and beyond the fewest, at most these seconds.
_FEWEST_TICKS, _MOST_TICKS, _SECONDS = 4, 64, 0.15
_SECONDS_FOR_A_LONG_EPISODE, _STEPS_AT_ONCE = 1.5, 200
# A picture is too dim to learn from if its brightest pixel is within this share of its declared range.
_DIM = 1 / 32


class Trial(NamedTuple):
    facts: Facts
    traits: Traits
    # As `Study.findings` gives them.
    findings: dict[str, Any]


def run_trial(config: Config, site: Site) -> Trial:
    """Raises InputError, with the cause, if the environment cannot be trained on."""
    trial = _Trial(config, site)
    try:
        return trial.run()
    except EnvError as error:
        hint = (
            " To train without its masks, use --set env.masks=false."
            if "mask" in str(error) and config.env.masks
            else ""
        )
        raise InputError(f"The environment failed in its trial: {error}.{hint}") from None


def check_brightness(trial: Trial) -> None:
    if image := trial.facts.observations.image:
        name, top = trial.facts.observations.leaves[0].name, 255 // image.gain
        if 0 < (brightest := trial.findings["ranges"].get(name, (0, 0))[1]) <= top * _DIM:
            raise InputError(
                f"{name} is declared to reach {top:g}, but its brightest pixel was {brightest:.3g}, so the agent "
                "would see a blank picture. Give its Box the range that the pixels really have."
            )


class _Trial:
    def __init__(self, config: Config, site: Site) -> None:
        self._config, self._site = config, site
        # As in `Traits`, or None until the first reset shows it.
        self._masks: str | None = None
        self._first: list[Any] = []

    def run(self) -> Trial:
        began = time.monotonic()
        with self._open(1) as hosts:
            self._first = first = _for_a_moment(self._play(hosts))
            # Another copy may wait for this one for ever.
            self._patience = 5 + 3 * (time.monotonic() - began)
            if self._site is BUILT_IN:
                findings = hosts.ask("findings")[0]
                return self._result(hosts, Traits(findings["step_seconds"], findings["busy_seconds"]), findings)
            others = _for_a_moment(self._play(hosts, seed=1000))
            repeats = self._repeats(self._play(hosts))
            findings = hosts.ask("findings")[0]
            exclusive, evidence, repeatable = self._with_others(hosts, repeats)
            if exclusive == "nothing" and (findings["shared"] or findings["sources"]["shares"]):
                exclusive, evidence = "process", "its code changes variables of a module or class"
            self._finish(hosts)
            long, ended = False, any(outcome[3] for outcome, _ in first + others)
        if not (ended or hosts.facts.limit):
            long = self._ends_late(findings["step_seconds"])
        carried = findings["carried"] + findings["shared"]
        history = bool(carried) or (repeatable and not repeats)
        findings |= self._files_used
        traits = Traits(
            findings["step_seconds"],
            findings["busy_seconds"],
            findings["slowest_seconds"],
            exclusive,  # type: ignore[arg-type]
            evidence,
            repeatable,
            history=history,
            carried=carried,
            restorable=not (history and repeatable) or self._restores(carried, exclusive != "nothing"),
            # A trial that time cut short may have missed a draw, and whether it did must not decide results.
            draws=findings["draws"] or findings["sources"]["draws"] or len(first + others) < 2 * _MOST_TICKS,
            long_episodes=long,
        )
        return self._result(hosts, traits, findings)

    def _result(self, hosts: Hosts, traits: Traits, findings: dict[str, Any]) -> Trial:
        traits.masks, traits.goals, traits.goal_problem = self._masks or "", findings["goals"], findings["goal_problem"]
        if findings["mask_in_info"] and not self._masks and hosts.facts.actions.counts:
            traits.mask_problem = (
                "step() gives a mask in its info, but reset() does not, so the first action could be illegal."
            )
        return Trial(hosts.facts, traits, findings)

    def _with_others(self, hosts: Hosts, repeats: bool) -> tuple[str, str, bool]:
        """What two copies cannot both use, the evidence, and whether episodes can be repeated. May close `hosts`."""
        together = self._compare(2, hosts)
        if together is True:
            return "nothing", "", True
        beside = self._compare(1, hosts)
        if beside is True:
            return "process", together or "two copies in one process changed each other's episodes", True
        self._finish(hosts)
        with self._open(1) as alone:
            repeatable = self._repeats(self._play(alone))
        if beside is False and not repeatable:
            return "process", "its episodes cannot be repeated, so what copies share cannot be ruled out", False
        return "machine", beside or "copies in two processes changed each other's episodes", repeatable

    def _compare(self, count: int, neighbour: Hosts | None = None) -> Any:
        """Whether a new host's first copy repeats the first steps while others play; or how that failed."""
        try:
            with self._open(count, self._impatient(count)) as hosts:
                beside = self._play(neighbour, seed=2000) if neighbour else itertools.repeat(None)
                return self._repeats(step for step, _ in zip(self._play(hosts), beside, strict=False))
        except (EnvError, InputError) as error:
            return f"with a second copy, {str(error).partition('. If its calls')[0].rstrip('.')}"

    def _finish(self, hosts: Hosts) -> None:
        if hosts.members:
            self._files_used = hosts.ask("files_used")[0]
            hosts.close()

    def _restores(self, carried: list[str], apart: bool) -> bool:
        """Whether a new host that is given a checkpoint's state plays on as the one that it was taken from."""
        site = self._site._replace(request={**self._site.request, "carried": carried, "owns_modules": apart})
        with suppress(EnvError):
            with Hosts(self._config, site, 1, 1, trial=True) as first:
                list(itertools.islice(self._play(first, seed=1000), len(self._first)))
                state = first.ask("state")[0]
                expected = list(itertools.islice(self._play(first), len(self._first)))
            with Hosts(self._config, site, 1, 1, trial=True) as second:
                second.ask("follow", self._rules(second))
                second.ask("restore", state)
                return list(itertools.islice(self._play(second), len(self._first))) == expected
        return False

    def _ends_late(self, step_seconds: float) -> bool:
        if step_seconds * DEFAULT_LIMITS[0] > _SECONDS_FOR_A_LONG_EPISODE:
            return False
        # Training will meet any fault too, and say at which step.
        with suppress(EnvError), self._open(1, self._impatient(1)) as hosts:
            deadline = time.monotonic() + _SECONDS_FOR_A_LONG_EPISODE
            for (*_, ending), _ in self._play(hosts, seed=3000, repeat=_STEPS_AT_ONCE):
                if ending or time.monotonic() > deadline:
                    return bool(ending and DEFAULT_LIMITS[0] < ending[1] < DEFAULT_LIMITS[1])
        return False

    def _impatient(self, count: int) -> Config:
        return replace(self._config, env=replace(self._config.env, timeout=self._patience * count))

    def _repeats(self, steps: Iterator[Any]) -> bool:
        return list(itertools.islice(steps, len(self._first))) == self._first

    def _rules(self, hosts: Hosts, repeat: int = 1) -> tuple[Any, ...]:
        masked = bool(self._masks) and self._config.env.masks
        return tuple(Rules(hosts.facts.limit or DEFAULT_LIMITS[1], repeat, masked=masked, resumable=True))

    def _open(self, count: int, config: Config | None = None) -> Hosts:
        return Hosts(config or self._config, self._site, count, 1, trial=True)

    def _play(self, hosts: Hosts, seed: int = 0, repeat: int = 1) -> Iterator[Any]:
        """The first copy's outcome and observation at each tick of random play. Other copies play other episodes."""
        hosts.ask("follow", self._rules(hosts, repeat))
        randoms = [np.random.default_rng(seed + 500 * place) for place in range(hosts.count)]
        seeds = [itertools.count(seed + 500 * place) for place in range(hosts.count)]
        over, masks = [True] * hosts.count, b""
        while True:
            legal: Any = np.frombuffer(masks, bool).reshape(hosts.count, 1, -1) if masks else [None] * hosts.count
            actions = [
                random_actions(hosts.facts.actions, random, 1, mask).tolist()[0]
                for random, mask in zip(randoms, legal, strict=True)
            ]
            wanted = [next(each) if ended else None for each, ended in zip(seeds, over, strict=True)]
            outcomes, seen, masks = hosts.ask("tick", actions, wanted)[0]
            if self._masks is None:
                self._masks, masks = hosts.ask("find_masks", self._config.env.masks)[0]
            over = [outcome[3] is not None for outcome in outcomes]
            # An ending's info may hold a time.
            yield (*outcomes[0][:3], outcomes[0][3] and outcomes[0][3][:-1]), hash(seen[: len(seen) // hosts.count])


def _for_a_moment(steps: Iterator[Any]) -> list[Any]:
    played = list(itertools.islice(steps, _FEWEST_TICKS))
    deadline = time.monotonic() + _SECONDS
    while len(played) < _MOST_TICKS and time.monotonic() < deadline:
        played.append(next(steps))
    return played
