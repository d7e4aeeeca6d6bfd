"""What is known of each agent without importing it.

An agent's entry in `AGENTS` decides its settings, checks, memory estimate, tuning space and place in the TUI.
"""

from typing import Literal, NamedTuple

from gymdeck.engine.errors import InputError, suggest

# The parts of an algorithm that only some agents have. Most bring settings, which ask for them with `having`.
Feature = Literal[
    "atoms",  # A categorical return distribution.
    "delayed_actor",  # Fewer actor updates than critic updates.
    "double_q",
    "dueling",
    "entropy",  # A Gaussian policy with a learned temperature.
    "memory",  # It can learn from sequences, through a recurrent layer.
    "naf",  # NAF's heads.
    "parallel_update",  # The actor's and the critics' gradients can be computed on two cores at once.
    "ppo",  # The clipped objective, with generalised advantage estimation.
    "quantiles",  # Any number of quantile critics.
    "table",  # A Q-table.
    "target_noise",
    "td_loss",  # A choice between the squared and the Huber loss.
]


class AgentInfo(NamedTuple):
    summary: str
    # The file in `agents/` that has its `make_learner`.
    module: str
    # "discrete" takes several choices as one among their combinations, and "either" adds continuous actions.
    # "any" takes each choice separately, and mixed with continuous values too.
    actions: Literal["continuous", "discrete", "either", "any"]
    # Agents of one family can use each other's tuned settings.
    family: str
    # "replay": batches drawn from all stored steps. "rollout": the steps since the last update, in order.
    experience: Literal["replay", "rollout", "none"] = "replay"
    features: tuple[Feature, ...] = ()
    # Value networks that are separate from the policy's. With "quantiles", agent.critics gives their number.
    critics: int = 0
    # Whether it trains neural networks, and so needs TensorFlow.
    neural: bool = True


AGENTS = {
    "tqc": AgentInfo(
        "Truncated quantile critics",
        "tqc",
        "continuous",
        "entropy",
        features=("entropy", "quantiles", "delayed_actor", "parallel_update", "memory"),
        critics=2,
    ),
    "sac": AgentInfo(
        "Soft actor-critic",
        "sac",
        "continuous",
        "entropy",
        features=("entropy", "td_loss", "parallel_update", "memory"),
        critics=2,
    ),
    "naf": AgentInfo("Normalised advantage functions", "naf", "continuous", "naf", features=("naf", "td_loss")),
    "td3": AgentInfo(
        "Twin delayed deterministic policy gradient",
        "td3",
        "continuous",
        "deterministic",
        features=("td_loss", "delayed_actor", "target_noise", "memory"),
        critics=2,
    ),
    "ddpg": AgentInfo(
        "Deep deterministic policy gradient",
        "ddpg",
        "continuous",
        "deterministic",
        features=("td_loss", "memory"),
        critics=1,
    ),
    "ppo": AgentInfo(
        "Proximal policy optimisation", "ppo", "any", "ppo", "rollout", features=("ppo", "memory"), critics=1
    ),
    "dqn": AgentInfo(
        "Deep Q-network", "dqn", "discrete", "q-network", features=("td_loss", "double_q", "dueling", "memory")
    ),
    "c51": AgentInfo("Categorical deep Q-network", "c51", "discrete", "q-network", features=("atoms",)),
    "q-learning": AgentInfo(
        "Tabular Q-learning", "q_learning", "discrete", "table", "rollout", features=("table",), neural=False
    ),
    "random": AgentInfo("Uniformly random actions, as a baseline", "random", "any", "random", "none", neural=False),
}
CUSTOM = "custom"
_KINDS = {**AGENTS, CUSTOM: AgentInfo("Your own TFAgent", CUSTOM, "either", CUSTOM)}

LEARNING = tuple(kind for kind, info in _KINDS.items() if info.experience != "none")
NEURAL = tuple(kind for kind, info in _KINDS.items() if info.neural)
OFF_POLICY = tuple(kind for kind, info in _KINDS.items() if info.experience == "replay")
NEURAL_OFF_POLICY = tuple(kind for kind in OFF_POLICY if kind in NEURAL)
WITH_CRITICS = tuple(kind for kind, info in _KINDS.items() if info.critics)
# Those whose critics take the action as an input.
WITH_Q_CRITICS = tuple(kind for kind in WITH_CRITICS if kind in OFF_POLICY)


def having(*features: Feature) -> tuple[str, ...]:
    """The agents with any of these features."""
    return tuple(kind for kind, info in _KINDS.items() if set(features) & set(info.features))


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
    return _KINDS[agent_kind(name)]
