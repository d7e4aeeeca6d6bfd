"""One peer's steps per second. `peers.py` runs this in the peers' own environment."""

import importlib
import json
import sys
import time

import ale_py
import gymnasium
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack

# By then every function has been compiled.
WARM_ROUNDS = 3


class Clock(BaseCallback):
    """Reads the time between rounds of collecting and learning."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.seconds = seconds
        self.marks: list[tuple[float, int]] = []

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps > getattr(self.model, "learning_starts", 0):
            self.marks.append((time.perf_counter(), self.model.num_timesteps))

    def _on_step(self) -> bool:
        return len(self.marks) <= WARM_ROUNDS or self.marks[-1][0] - self.marks[WARM_ROUNDS][0] < self.seconds


def main() -> None:
    library, agent, env_id, options, seconds = json.loads(sys.argv[1])
    gymnasium.register_envs(ale_py)
    pixels = "NoFrameskip" in env_id
    env = VecFrameStack(make_atari_env(env_id, 8), 4) if pixels else make_vec_env(env_id, 8)
    if agent == "DQN":
        options |= {"exploration_fraction": 1e-9, "exploration_final_eps": 0.05}
    if agent == "TQC":
        options["top_quantiles_to_drop_per_net"] = options["policy_kwargs"].pop("top_quantiles_to_drop_per_net")
    model = getattr(importlib.import_module(library), agent)("CnnPolicy" if pixels else "MlpPolicy", env, **options)
    model.learn(10**9, clock := Clock(seconds))
    (began, first), (ended, last) = clock.marks[WARM_ROUNDS], clock.marks[-1]
    print((last - first) / (ended - began))


if __name__ == "__main__":
    main()
