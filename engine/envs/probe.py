"""Learning an environment's layout from another process, where its code can print or crash harmlessly."""

import functools
import subprocess
from pathlib import Path

import msgspec

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.errors import InputError
from gymdeck.engine.processes import spawn

PATIENCE_SECONDS = 120
_WITHOUT_EFFECT = ("count", "action_repeat", "normalize", "reward_scale", "fall_reward", "fall_reward_end")


def probe(config: Config, code: Path | None = None) -> Layout:
    """Make the environment and try a few steps. Raises InputError, with the fix, if it cannot be trained on."""
    # Leaving out what cannot matter lets the runs of a sweep share one trial.
    env = msgspec.structs.replace(config.env, **{name: SETTINGS[f"env.{name}"].default for name in _WITHOUT_EFFECT})
    file = Path(reference[0]) if (reference := split_reference(env.id)) else None
    edited = file.stat().st_mtime_ns if file and file.exists() else 0
    return _probe(msgspec.msgpack.encode(Config(env=env, atari=config.atari)), code, edited)


@functools.lru_cache(maxsize=64)
def _probe(config: bytes, code: Path | None, edited: int) -> Layout:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with spawn(f"{__package__}.trial", str(code or ""), **pipes) as process:
        try:
            answer, noise = process.communicate(config, timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(f"The environment took over {PATIENCE_SECONDS} s to start and take a step.") from None
        finally:
            process.kill()
    if not answer:
        last_words = "".join(noise.decode(errors="replace").strip().splitlines()[-1:])
        raise InputError(f"The environment ended its process, with status {process.returncode}. {last_words}")
    result: Layout | str = msgspec.msgpack.decode(answer, type=Layout | str)
    if isinstance(result, str):
        raise InputError(result)
    return result
