"""What is known of each agent without importing it."""

from typing import Literal, NamedTuple

from gymdeck.engine.errors import InputError, suggest


class AgentInfo(NamedTuple):
    summary: str
    module: str
    actions: Literal["continuous", "discrete", "any"]
    # Agents of one family can take over each other's tuned settings.
    family: str
    # "replay": batches drawn from all stored steps. "rollout": the steps since the last update, in order.
    experience: Literal["replay", "rollout", "none"] = "replay"


AGENTS = {
    "tqc": AgentInfo("Truncated quantile critics", "tqc", "continuous", "entropy"),
    "sac": AgentInfo("Soft actor-critic", "sac", "continuous", "entropy"),
    "naf": AgentInfo("Normalised advantage functions", "naf", "continuous", "naf"),
    "td3": AgentInfo("Twin delayed deterministic policy gradient", "td3", "continuous", "deterministic"),
    "ddpg": AgentInfo("Deep deterministic policy gradient", "ddpg", "continuous", "deterministic"),
    "ppo": AgentInfo("Proximal policy optimisation", "ppo", "any", "ppo", "rollout"),
    "dqn": AgentInfo("Deep Q-network", "dqn", "discrete", "q-network"),
    "c51": AgentInfo("Categorical deep Q-network", "c51", "discrete", "q-network"),
    "q-learning": AgentInfo("Tabular Q-learning", "q_learning", "discrete", "table", "rollout"),
    "random": AgentInfo("Uniformly random actions, as a baseline", "random", "any", "random", "none"),
}
CUSTOM = "custom"
_CUSTOM_INFO = AgentInfo("Your own TFAgent", CUSTOM, "any", CUSTOM)

ACTOR_CRITIC = ("tqc", "sac", "td3", "ddpg")
OFF_POLICY = (*ACTOR_CRITIC, "naf", "dqn", "c51", CUSTOM)
NEURAL = (*OFF_POLICY, "ppo")
LEARNING = (*NEURAL, "q-learning")


def split_reference(text: str) -> tuple[str, str] | None:
    """The file and the name in `file.py:name`, or None for any other text."""
    file, colon, name = text.rpartition(":")
    return (file, name) if colon and file.endswith(".py") else None


def agent_kind(name: str) -> str:
    """The agent's name, or "custom" for one from a user's file."""
    if split_reference(name):
        return CUSTOM
    if name not in AGENTS:
        hint = suggest(name.lower(), AGENTS)
        raise InputError(f"Unknown agent {name!r}.{hint} Agents: {', '.join(AGENTS)}, or file.py:name.")
    return name


def agent_info(name: str) -> AgentInfo:
    return AGENTS.get(agent_kind(name), _CUSTOM_INFO)
