"""SBX with its default settings on one task of `suite.py`, which runs this in the peers' own environment.

It prints the steps made and the mean return of the last policy on the judging episodes.
PPO has eight normalised environments.
"""

import json
import sys
import time

import gymnasium
import numpy as np
import sbx
import suite_tasks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

# Only SAC is slower on one core than on two, by a quarter. This much more time makes up for it.
SAC_ALLOWANCE = 4 / 3


class Deadline(BaseCallback):
    def __init__(self, end: float) -> None:
        super().__init__()
        self.end, self.began = end, None

    def _on_step(self) -> bool:
        # DQN's exploration follows the share of the budget that is spent, and this budget is one of time.
        now = time.time()
        self.began = self.began or now
        self.model._total_timesteps = self.num_timesteps * (self.end - self.began) / max(now - self.began, 1e-3) + 1e3
        return now < self.end


def main() -> None:
    job = json.loads(sys.argv[1])

    def make() -> gymnasium.Env:
        env = getattr(suite_tasks, job["task"])()
        return gymnasium.wrappers.DtypeObservation(gymnasium.wrappers.FlattenObservation(env), np.float32)

    on_policy = job["agent"] == "ppo"
    envs = make_vec_env(make, 8 if on_policy else 1, job["seed"])
    envs = VecNormalize(envs) if on_policy else envs
    off_policy = sbx.DQN if isinstance(envs.action_space, gymnasium.spaces.Discrete) else sbx.SAC
    model = (sbx.PPO if on_policy else off_policy)("MlpPolicy", envs, seed=job["seed"])
    seconds = job["seconds"] * (SAC_ALLOWANCE if isinstance(model, sbx.SAC) else 1)
    model.learn(10**9, Deadline(job["began"] + seconds))

    copies, scores = [make() for _ in range(job["episodes"])], np.zeros(job["episodes"])
    seen = np.array([env.reset(seed=job["first"] + place)[0] for place, env in enumerate(copies)])
    going = set(range(len(copies)))
    while going:
        actions, _ = model.predict(envs.normalize_obs(seen) if on_policy else seen, deterministic=True)
        for place in sorted(going):
            seen[place], reward, ended, timed_out, _ = copies[place].step(actions[place])
            scores[place] += reward
            if ended or timed_out:
                going.remove(place)
    print(json.dumps({"agent": type(model).__name__, "score": scores.mean(), "steps": model.num_timesteps}))


if __name__ == "__main__":
    main()
