"""Playing a policy one step at a time, for those who watch: the live view, `watch` and `video`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import open_hosts
from gymdeck.engine.envs.process import EnvError
from gymdeck.engine.envs.spec import DEFAULT_LIMITS
from gymdeck.engine.errors import RunError
from gymdeck.engine.host.copies import Ending, Rules
from gymdeck.engine.host.observations import Encoded
from gymdeck.engine.policy.policy import Policy


class Moment(NamedTuple):
    steps: int
    # In the agent's terms: as `ActionSpec` describes them. None at the episode's start.
    action: Any
    score: float
    over: bool
    # Ended by the limit that gymdeck gives an environment which has none.
    cut: bool = False


class Player:
    def __init__(self, config: Config, code: Path | None = None) -> None:
        self._hosts = open_hosts(config, code, 1, 1, render=True)
        self.facts = self._hosts.facts
        # The environment itself, if it is a built-in task.
        self.env = self._hosts.within
        # Steps per second at natural speed.
        self.fps = self.facts.fps
        self._actions, self._has_rule = self.facts.actions, bool(config.agent.rule)
        self._ask("follow", tuple(Rules(DEFAULT_LIMITS[0])))

    def reset(self, seed: int) -> list[Encoded | None]:
        """The first observation and its mask."""
        return self._tick(np.zeros(self._actions.shape).tolist(), seed)[1]

    def play(self, policy: Policy, seed: int) -> Iterator[Moment]:
        """One episode. Between moments, `frame()` shows the current one."""
        limit = policy.spec.env_spec.max_episode_steps
        actions = self._actions = policy.spec.env_spec.actions
        self._ask("follow", tuple(Rules(limit, joint=actions.joint, masked=actions.masked)))
        seen = self.reset(seed)
        policy.reset(seed)
        moment = Moment(0, None, 0.0, False)
        yield moment
        while not moment.over:
            action = policy.choose(*seen)
            (reward, _, _, ending), seen = self._tick(action.tolist(), None)
            if self._has_rule:
                action = np.asarray(self._ask("ruled_action"))
            cut = bool(ending and Ending(*ending).at_limit) and self.has_no_limit(policy)
            moment = Moment(moment.steps + 1, action, moment.score + reward, ending is not None, cut)
            yield moment

    def has_no_limit(self, policy: Policy) -> bool:
        """Whether its time limit is only gymdeck's default."""
        return policy.spec.env_spec.max_episode_steps in DEFAULT_LIMITS and not self.facts.limit

    def frame(self) -> np.ndarray:
        """[height, width, 3] bytes."""
        shape, pixels = self._ask("render")
        return np.frombuffer(pixels, np.uint8).reshape(shape)

    def close(self) -> None:
        self._hosts.close()

    def _tick(self, action: Any, seed: int | None) -> tuple[Any, list[Encoded | None]]:
        outcomes, seen, masks = self._ask("tick", [action], [seed])
        observation = Encoded(np.frombuffer(seen, self.facts.observations.dtype))
        return outcomes[0], [observation, None if masks is None else Encoded(np.frombuffer(masks, bool))]

    def _ask(self, name: str, *arguments: Any) -> Any:
        try:
            return self._hosts.ask(name, *arguments)[0]
        except EnvError as error:
            raise RunError(f"The environment failed{' to draw' if name == 'render' else ''}: {error}.") from None
