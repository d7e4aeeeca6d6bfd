"""Finding out what works on this machine. The checks that could crash run in helper processes."""

import platform
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from gymdeck.engine.errors import RunError
from gymdeck.engine.files import is_locked, locked
from gymdeck.engine.helper_process import Channel, Ended, HelperProcess
from gymdeck.engine.processes import cores
from gymdeck.engine.runs.home import Home
from gymdeck.engine.tasks.catalog import families
from gymdeck.engine.tasks.family import RenderCheck, Requirement, install_command, install_extra

_PACKAGES = ("gymdeck", "tensorflow", "tf-agents", "tf-keras", "numpy", "gymnasium", "ale-py", "textual")
_CLUSTER = Requirement("cluster", package="distributed", module="distributed")
_REINSTALL = install_command("--reinstall .")
_FFMPEG = "install ffmpeg, and set IMAGEIO_FFMPEG_EXE to its path"
_WITH_CUDA = install_command('. "tensorflow[and-cuda]"')
_GPU = f"only image tasks gain from one. With an NVIDIA card on Linux, {_WITH_CUDA}"
_TIMEOUT_SECONDS = 120


class Finding(msgspec.Struct):
    name: str
    # "absent" is something optional that is not there.
    state: Literal["ok", "absent", "broken"]
    detail: str
    fix: str | None = None


def diagnose(home: Home) -> list[Finding]:
    with ThreadPoolExecutor(cores()) as threads:
        learning = threads.submit(_in_process, "gpus")
        renderings = [threads.submit(_rendering, check) for check in _render_checks()]
        optional = dict.fromkeys([*(family.requirement for family in families() if family.requirement), _CLUSTER])
        memory = psutil.virtual_memory()
        return [
            Finding("python", "ok", f"{platform.python_version()} on {platform.system()} {platform.machine()}"),
            *(_package(name, name, "broken", _REINSTALL) for name in _PACKAGES),
            Finding("cores", "ok", str(cores())),
            Finding("memory", "ok", f"{memory.total / 1e9:.1f} GB, {memory.available / 1e9:.1f} GB available"),
            _runs_folder(home),
            *_learning(*learning.result()),
            *(_package(f"{each.extra} extra", each.package, "absent", install_extra(each.extra)) for each in optional),
            *(rendering.result() for rendering in renderings),
            _finding("video", *_in_process("ffmpeg"), "broken", _FFMPEG),
        ]


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _package(name: str, package: str, otherwise: Literal["absent", "broken"], fix: str) -> Finding:
    found = _version(package)
    return _finding(name, found is not None, found or "not installed", otherwise, fix)


def _finding(name: str, worked: bool, detail: str, otherwise: Literal["absent", "broken"], fix: str) -> Finding:
    return Finding(name, "ok", detail) if worked else Finding(name, otherwise, detail, fix)


def _learning(worked: bool, detail: str) -> Iterator[Finding]:
    yield _finding("learning", worked, "TensorFlow and TF-Agents load" if worked else detail, "broken", _REINSTALL)
    if worked:
        yield _finding("GPU", bool(detail), detail or "none", "absent", _GPU)


def _render_checks() -> list[RenderCheck]:
    by_title: dict[str, RenderCheck] = {}
    for family in families():
        if family.render_check and (not family.requirement or _version(family.requirement.package)):
            by_title.setdefault(family.render_check.title, family.render_check)
    return list(by_title.values())


def _rendering(check: RenderCheck) -> Finding:
    worked, detail = _in_process("draw", check.env_id)
    return _finding(check.title, worked, detail, "absent" if check.fix else "broken", check.fix or _REINSTALL)


def _runs_folder(home: Home) -> Finding:
    nearest = next(folder for folder in (home.path, *home.path.parents) if folder.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=".doctor-", dir=nearest) as folder, locked(Path(folder) / "lock", 0):
            works = is_locked(Path(folder) / "lock")
        detail = f"{shutil.disk_usage(nearest).free / 1e9:,.1f} GB free" if works else "file locks do not work there"
    except OSError as error:
        works, detail = False, str(error.strerror)
    return _finding("runs folder", works, f"{home.path}: {detail}", "broken", "set GYMDECK_HOME to another folder")


def _in_process(*arguments: str) -> tuple[bool, str]:
    """Whether the check worked, and its result or the cause."""
    with HelperProcess(__name__, *arguments) as process:
        try:
            return True, process.receive(str, _TIMEOUT_SECONDS)
        except TimeoutError:
            return False, f"no answer in {_TIMEOUT_SECONDS} s"
        except Ended as error:
            return False, f"crashed, with status {error.status}"
        except RunError as error:
            return False, str(error)[:200]


def _check(kind: str, env_id: str = "") -> str:
    if kind == "gpus":
        from gymdeck.engine.learning.tensor_learner import tf

        return ", ".join(gpu.name for gpu in tf.config.list_physical_devices("GPU"))
    if kind == "ffmpeg":
        import imageio_ffmpeg

        return f"ffmpeg {imageio_ffmpeg.get_ffmpeg_version()}"
    import numpy as np

    from gymdeck.engine.config.schema import with_values
    from gymdeck.engine.config.settings import Config
    from gymdeck.engine.envs.make import make_env

    env = make_env(with_values(Config(), {"env.id": env_id}), render=True)
    env.reset(seed=0)
    height, width, _ = np.shape(np.asarray(env.render()))
    return f"drew {env_id} at {width}×{height}, with no display"


def main(parent: Channel, *arguments: str) -> None:
    parent.send(_check(*arguments))
