"""sb3-contrib on one task of `problems.py`, which runs this in the peers' own environment.

It prints the seconds, the latest score on new episodes, and whether that reached the task's. The settings are RL Zoo's
for each task, and for Taxi, which it lacks, MaskablePPO's defaults on eight environments.
"""

import json
import sys
import time

import numpy as np
import problem_tasks
import torch
from sb3_contrib import TQC, MaskablePPO, RecurrentPPO
from stable_baselines3 import HerReplayBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

LSTM = {"ortho_init": False, "activation_fn": torch.nn.ReLU, "lstm_hidden_size": 64, "net_arch": [64]}
STEPS = 10**7


def falling(start: float):
    """To a hundredth of `start` over RL Zoo's 100,000 steps."""
    return lambda left: start * max(0.01, 1 - (1 - left) * STEPS / 100_000)


def make_model(task: str, seed: int):
    env = make_vec_env(getattr(problem_tasks, task), {"cartpole": 8, "pendulum": 4, "taxi": 8}.get(task, 1), seed)
    env = env if task in ("taxi", "parking") else VecNormalize(env)
    if task == "taxi":
        return MaskablePPO("MlpPolicy", env, seed=seed)
    if task == "cartpole":
        options = {"n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20}
        options |= {"learning_rate": falling(1e-3), "clip_range": falling(0.2)}
        return RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=LSTM, seed=seed, **options)
    if task == "pendulum":
        options = {"n_steps": 1024, "gamma": 0.9, "learning_rate": 1e-3, "use_sde": True, "sde_sample_freq": 4}
        return RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=LSTM, seed=seed, **options)
    options = {"batch_size": 256, "policy_kwargs": {"net_arch": [64, 64], "n_critics": 1}}
    if task == "parking":
        options = {"batch_size": 1024, "tau": 0.05, "policy_kwargs": {"net_arch": [512, 512, 512]}}
    options |= {"gamma": 0.95, "learning_rate": 1e-3, "learning_starts": 1000, "replay_buffer_class": HerReplayBuffer}
    return TQC("MultiInputPolicy", env, seed=seed, **options)


class Timed(BaseCallback):
    def __init__(self, job: dict) -> None:
        super().__init__()
        self.job, self.began, self.due = job, job["began"], job["every"]
        self.envs = [getattr(problem_tasks, job["task"])() for _ in range(8)]
        self.score, self.reached = None, False

    def _on_step(self) -> bool:
        job = self.job
        if self.num_timesteps >= self.due:
            self.due += job["every"]
            if self.play(range(10**6, 10**6 + job["episodes"])) >= job["near"]:
                seconds, first = time.time() - self.began, job["seed"] * 1000
                self.score = self.play(range(first, first + job["new"]))
                self.began, self.reached = time.time() - seconds, self.score >= job["score"]
        return not self.reached and time.time() - self.began < job["limit"]

    def play(self, seeds: range) -> float:
        """The mean return, eight episodes at a time."""
        total, scaler = 0.0, self.model.get_vec_normalize_env()
        for first in range(0, len(seeds), len(self.envs)):
            seen = [env.reset(seed=seed)[0] for env, seed in zip(self.envs, seeds[first:], strict=False)]
            going, state = set(range(len(seen))), None
            while going:
                batch = np.array(seen)
                if isinstance(seen[0], dict):
                    batch = {key: np.array([each[key] for each in seen]) for key in seen[0]}
                masks = {}
                if isinstance(self.model, MaskablePPO):
                    masks["action_masks"] = np.array([env.action_masks() for env in self.envs[: len(seen)]])
                batch = scaler.normalize_obs(batch) if scaler else batch
                actions, state = self.model.predict(batch, state, deterministic=True, **masks)
                for index in sorted(going):
                    seen[index], reward, ended, timed_out, _ = self.envs[index].step(actions[index])
                    total += float(reward)
                    if ended or timed_out:
                        going.remove(index)
        return total / len(seeds)


if __name__ == "__main__":
    timer = Timed(json.loads(sys.argv[1]))
    make_model(timer.job["task"], timer.job["seed"]).learn(STEPS, timer)
    print(json.dumps([time.time() - timer.began, timer.score, timer.reached]))
