"""Stable-Baselines3's steps a second on eight copies in a SubprocVecEnv. `hosts.py` runs this in the peers' Python."""

import sys
import time

import simulators

if __name__ == "__main__":
    import stable_baselines3
    import torch
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    name, agent, seconds = sys.argv[1], sys.argv[2], float(sys.argv[3])
    # With more, its threads and the simulators' processes hold each other up.
    torch.set_num_threads(1)
    envs = make_vec_env(
        getattr(simulators, name), 8, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"}
    )
    # Rollouts as long as gymdeck's, so that several fit in the time.
    model = getattr(stable_baselines3, agent)("MlpPolicy", envs, **({"n_steps": 128} if agent == "PPO" else {}))
    model.learn(1024)
    first, began = model.num_timesteps, time.perf_counter()
    while time.perf_counter() - began < seconds:
        model.learn(1024, reset_num_timesteps=False)
    print((model.num_timesteps - first) / (time.perf_counter() - began))
    envs.close()
