"""How much memory a run will need, for the queue to plan with."""

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.planning.memory import memory_needs

# A worker with its evaluation processes, and what TensorFlow adds to that.
_WORKER_BYTES, _TENSORFLOW_BYTES = 200_000_000, 800_000_000


def footprint(config: Config, env_spec: EnvironmentSpec) -> int:
    """In bytes, with the replay full."""
    processes = _WORKER_BYTES + _TENSORFLOW_BYTES * agent_info(config.agent.name).neural
    return processes + sum(size for size, _ in memory_needs(config, env_spec).values())
