"""Finding out what works on this machine. Run as a module, it makes one of the checks that could crash."""

import importlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from gymdeck.engine.errors import describe
from gymdeck.engine.files import is_locked, locked
from gymdeck.engine.processes import cores, spawn, take_stdout
from gymdeck.engine.runs.home import Home
from gymdeck.engine.tasks.catalog import install_command

_PACKAGES = ("gymdeck", "tensorflow", "tf-agents", "tf-keras", "numpy", "gymnasium", "ale-py", "textual")
_EXTRAS = {"bullet": "pybullet-envs-gymnasium", "mujoco": "mujoco", "retro": "stable-retro", "cluster": "distributed"}
_REINSTALL = "in gymdeck's source folder, run: pip install --force-reinstall . (or uv sync --reinstall)"
_EGL = "install EGL (on Debian and Ubuntu: sudo apt install libegl1). Training works without it"
_GPU = 'only image tasks gain from one. With an NVIDIA card on Linux, run: pip install "tensorflow[and-cuda]=={}"'
_PATIENCE_SECONDS = 120


class Finding(msgspec.Struct):
    name: str
    # "absent" is something optional that is not there.
    state: Literal["ok", "absent", "broken"]
    detail: str
    fix: str | None = None


def diagnose(home: Home) -> list[Finding]:
    with ThreadPoolExecutor(cores()) as threads:
        learning = threads.submit(_in_process, "gpus")
        drawn = threads.submit(_in_process, "draw", "BipedalWalker-v3" if _version("box2d") else "CartPole-v1")
        mujoco = threads.submit(_in_process, "draw", "Walker2d-v5") if _version("mujoco") else None
        memory = psutil.virtual_memory()
        findings = [
            Finding("python", "ok", f"{platform.python_version()} on {platform.system()} {platform.machine()}"),
            *(_package(name, name, "broken", _REINSTALL) for name in _PACKAGES),
            _package("box2d", "box2d", "absent", "the walkers and landers need it; it has no wheel for Linux on ARM"),
            Finding("cores", "ok", str(cores())),
            Finding("memory", "ok", f"{memory.total / 1e9:.1f} GB, {memory.available / 1e9:.1f} GB available"),
            _runs_folder(home),
            *_learning(*learning.result()),
            *(_package(f"{extra} extra", name, "absent", install_command(extra)) for extra, name in _EXTRAS.items()),
            _tried("rendering", *drawn.result(), "broken", _REINSTALL),
            _tried("video", *_in_process("ffmpeg"), "broken", "install ffmpeg, and set IMAGEIO_FFMPEG_EXE to its path"),
        ]
        if mujoco:
            findings.append(_tried("MuJoCo rendering", *mujoco.result(), "absent", _EGL))
    return findings


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _package(name: str, package: str, otherwise: Literal["absent", "broken"], fix: str) -> Finding:
    found = _version(package)
    return _tried(name, found is not None, found or "not installed", otherwise, fix)


def _tried(name: str, worked: bool, detail: str, otherwise: Literal["absent", "broken"], fix: str) -> Finding:
    return Finding(name, "ok", detail) if worked else Finding(name, otherwise, detail, fix)


def _learning(worked: bool, detail: str) -> Iterator[Finding]:
    yield _tried("learning", worked, "TensorFlow and TF-Agents load" if worked else detail, "broken", _REINSTALL)
    if worked:
        yield _tried("GPU", bool(detail), detail or "none", "absent", _GPU.format(_version("tensorflow")))


def _runs_folder(home: Home) -> Finding:
    nearest = next(folder for folder in (home.path, *home.path.parents) if folder.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=".doctor-", dir=nearest) as folder, locked(Path(folder) / "lock", 0):
            works = is_locked(Path(folder) / "lock")
        detail = f"{shutil.disk_usage(nearest).free / 1e9:,.1f} GB free" if works else "file locks do not work there"
    except OSError as error:
        works, detail = False, str(error.strerror)
    return _tried("runs folder", works, f"{home.path}: {detail}", "broken", "set GYMDECK_HOME to another folder")


def _in_process(*arguments: str) -> tuple[bool, str]:
    """Whether the check worked, and its result or the cause."""
    with spawn(f"{__package__}.diagnosis", *arguments, stdout=subprocess.PIPE) as process:
        try:
            answer = process.communicate(timeout=_PATIENCE_SECONDS)[0].decode()
        except subprocess.TimeoutExpired:
            answer = f"no answer in {_PATIENCE_SECONDS} s"
        finally:
            process.kill()
    if process.returncode == 0:
        return True, answer
    return False, answer or f"crashed, with status {process.returncode}"


def _check(kind: str, env_id: str = "") -> str:
    if kind == "gpus":
        tensorflow = importlib.import_module(f"{__package__}.agents.base").tf
        return ", ".join(gpu.name for gpu in tensorflow.config.list_physical_devices("GPU"))
    if kind == "ffmpeg":
        import imageio_ffmpeg

        return f"ffmpeg {imageio_ffmpeg.get_ffmpeg_version()}"
    import gymnasium
    import numpy as np

    env = gymnasium.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    height, width, _ = np.shape(np.asarray(env.render()))
    return f"drew {env_id} at {width}×{height}, with no display"


if __name__ == "__main__":
    with take_stdout() as channel:
        try:
            _answer, _status = _check(*sys.argv[1:]), 0
        except Exception as error:
            _answer, _status = describe(error)[:200], 1
        channel.write(_answer.encode())
    os._exit(_status)
