"""SBX on one task. `solve.py` runs this in the peers' own environment, and judges its episodes.

At each evaluation it prints a line. It then answers each list of seeds on its input with their scores,
and trains on after an empty list.
"""

import json
import sys

import gymnasium
import numpy as np
import sbx
from stable_baselines3.common import noise
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize


class Repeat(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, count: int, fall_reward: float = -100) -> None:
        super().__init__(env)
        self.count, self.fall_reward = count, fall_reward

    def step(self, action: np.ndarray) -> tuple:
        total = 0.0
        for _ in range(self.count):
            seen, reward, ended, timed_out, info = self.env.step(action)
            total += self.fall_reward if reward == -100 else float(reward)
            if ended or timed_out:
                break
        return seen, total, ended, timed_out, info


class Examined(BaseCallback):
    def __init__(self, job: dict) -> None:
        super().__init__()
        self.job, self.due = job, job["every"]

    def _on_rollout_start(self) -> None:
        first, last, horizon = self.job["fall_reward"]
        for env in self.training_env.unwrapped.envs:
            env.fall_reward = first + (last - first) * min(1, self.num_timesteps / horizon)
        if self.num_timesteps >= self.due:
            self.due += self.job["every"]
            print(self.num_timesteps, flush=True)
            while seeds := json.loads(input()):
                print(json.dumps(self.play(seeds)), flush=True)

    def _on_step(self) -> bool:
        return True

    def play(self, seeds: list[int]) -> list[float]:
        envs = [Repeat(gymnasium.make(self.job["env"]), self.job["eval_repeat"]) for _ in seeds]
        seen = np.array([env.reset(seed=seed)[0] for env, seed in zip(envs, seeds, strict=True)])
        scores, going = [0.0] * len(seeds), set(range(len(seeds)))
        scaler = self.model.get_vec_normalize_env()
        while going:
            actions, _ = self.model.predict(scaler.normalize_obs(seen) if scaler else seen, deterministic=True)
            for index in sorted(going):
                seen[index], reward, ended, timed_out, _ = envs[index].step(actions[index])
                scores[index] += reward
                if ended or timed_out:
                    going.remove(index)
        return scores


def main() -> None:
    job = json.loads(sys.argv[1])
    env = make_vec_env(
        job["env"], job["envs"], job["seed"], wrapper_class=Repeat, wrapper_kwargs={"count": job["repeat"]}
    )
    if job["normalize"]:
        env = VecNormalize(env, **job["normalize"])
    if job["noise"]:
        (kind, deviation), shape = job["noise"], env.action_space.shape
        job["options"]["action_noise"] = getattr(noise, kind)(np.zeros(shape), np.full(shape, deviation))
    (first, last, horizon), steps = job["rate"], 10**7

    def rate(left: float) -> float:
        return first + (last - first) * min(1, (1 - left) * steps / horizon)

    model = getattr(sbx, job["agent"])("MlpPolicy", env, learning_rate=rate, seed=job["seed"], **job["options"])
    model.learn(steps, Examined(job))


if __name__ == "__main__":
    main()
