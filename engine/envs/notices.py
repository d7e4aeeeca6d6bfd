"""What a user should know about the way in which gymdeck runs their environment."""

from collections.abc import Sequence
from typing import Protocol

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Traits
from gymdeck.engine.envs.hosts import Facts


class _Played(Protocol):
    @property
    def cut(self) -> bool: ...

    @property
    def steps(self) -> int: ...


def wrapper_notices(facts: Facts) -> list[str]:
    if not facts.removed:
        return []
    return [
        f"Left out {', '.join(facts.removed)}: gymdeck normalises observations itself, and reports the task's own "
        "returns. Leave them out too when you call the policy."
    ]


def feature_notices(config: Config, traits: Traits) -> list[str]:
    """What the environment offers, and the run does not use."""
    notices = []
    if traits.masks and not config.env.masks:
        notices.append(f"env.masks is false, so the action masks in {traits.masks} are ignored.")
    if traits.goals and not config.replay.hindsight and agent_info(config.agent.name).experience == "replay":
        cause = traits.goal_problem or ("it needs an env.action_repeat of 1" if config.env.action_repeat > 1 else "")
        notices.append(
            f"The environment has goals, but gets no hindsight replay: {cause or 'replay.hindsight is false'}."
        )
    return notices


def cut_notice(episodes: Sequence[_Played]) -> list[str]:
    if not (cut := next((episode for episode in episodes if episode.cut), None)):
        return []
    return [
        f"The environment has no time limit, so episodes are cut at {cut.steps:,} steps, and their returns end there. "
        "env.max_episode_steps sets another limit."
    ]
