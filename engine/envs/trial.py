"""Trying an environment against Gymnasium's API. Run as a module, it answers `probe`."""

import inspect
import os
import sys
import traceback
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.adapter import Motor, Senses
from gymdeck.engine.envs.batch import read_reward
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.envs.make import make_env
from gymdeck.engine.envs.spaces import read_layout
from gymdeck.engine.errors import InputError, RunError, describe
from gymdeck.engine.processes import take_stdout


def try_env(config: Config, code: Path | None = None) -> Layout:
    env = make_env(config, code)
    layout = read_layout(env, config.env)
    parameters = inspect.signature(env.unwrapped.reset).parameters
    if "seed" not in parameters and not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        raise InputError("reset() takes no seed. Write: def reset(self, *, seed=None, options=None).")
    senses = Senses(layout.observations, 1, 1, 1)
    observation, _ = _unpack(env.reset(seed=0), "reset", "observation, info")
    senses.see(0, 0, observation)
    neutral = np.zeros(1, int) if layout.actions.discrete else np.zeros((1, layout.actions.size), np.float32)
    outcome = env.step(Motor(layout.actions)(neutral)[0])
    observation, reward, *flags, _ = _unpack(outcome, "step", "observation, reward, terminated, truncated, info")
    senses.see(0, 0, observation)
    read_reward(reward)
    if any(np.size(flag) != 1 or np.asarray(flag).dtype.kind not in "biuf" for flag in flags):
        raise InputError("step() must return terminated and truncated as booleans.")
    env.close()
    return layout


def _unpack(outcome: Any, method: str, parts: str) -> tuple[Any, ...]:
    if (
        not isinstance(outcome, tuple | list)
        or len(outcome) != parts.count(",") + 1
        or not isinstance(outcome[-1], dict)
    ):
        raise InputError(f"{method}() must return ({parts}), with info a dict, as Gymnasium's API has it.")
    return tuple(outcome)


def _explain(error: BaseException, env_id: str) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, RunError):
        return f"The environment breaks Gymnasium's API: {error}."
    file = (split_reference(env_id) or (None,))[0]
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" ({Path(file).name}, line {lines[-1]})" if file and lines else ""
    return f"The environment raised {describe(error)[:300]}{place}."


def _answer() -> None:
    config: Config = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Config)
    with take_stdout() as channel:
        result: Layout | str
        try:
            result = try_env(config, Path(sys.argv[1]) if sys.argv[1] else None)
        except (Exception, SystemExit) as error:
            result = _explain(error, config.env.id)
        channel.write(msgspec.msgpack.encode(result))
        channel.flush()
        os._exit(0)  # Threads that the environment left must not keep the caller waiting.


if __name__ == "__main__":
    _answer()
