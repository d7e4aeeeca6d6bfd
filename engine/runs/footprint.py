"""How much memory a run will come to hold, for the queue to plan with."""

from gymdeck.engine.config.agents import NEURAL, agent_info, agent_kind
from gymdeck.engine.config.checks import step_bytes
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.layout import Layout

# A worker with its scoring processes, and what TensorFlow adds to that.
_WORKER_BYTES, _TENSORFLOW_BYTES = 200_000_000, 800_000_000


def footprint(config: Config, layout: Layout) -> int:
    """In bytes, with the replay full."""
    agent = config.agent.name
    replay = config.replay.capacity * step_bytes(config, layout) if agent_info(agent).experience == "replay" else 0
    return _WORKER_BYTES + _TENSORFLOW_BYTES * (agent_kind(agent) in NEURAL) + replay
