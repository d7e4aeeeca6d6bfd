"""What a policy is scored on: enough of an environment to tell whether two scores can stand side by side."""

from pathlib import Path
from typing import Any

import msgspec

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.schema import SETTINGS, flatten
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Code, Frozen, digest_of, read_frozen, variable_marks
from gymdeck.engine.host.frozen import fingerprint
from gymdeck.engine.host.sources import meaning_of
from gymdeck.engine.processes import user_variables
from gymdeck.engine.runs.identity import plain_value

# Among a task's files, the one that its id names is also listed under this, wherever it lies.
ENTRY = "the environment's file"
_meanings: dict[str, str] = {}


class Task(msgspec.Struct):
    env: str
    kwargs: dict[str, Any]
    max_episode_steps: int
    # A console's settings, where they are not the defaults.
    protocol: dict[str, str] = {}
    # A digest of each file of code or data, each listed folder and each $VARIABLE.
    files: dict[str, str] = {}
    # Whether some of those may be a baseline's, and not the environment's.
    has_rule: bool = False


def task_of(config: Config, max_episode_steps: int, code: Path | None = None, *, now: bool = True) -> Task:
    """`config` has the environment that is played. Without its folder of `code`, the task lists no files.

    Its variables are those of this process, or without `now`, those that the run last trained with.
    """
    env = Path(config.env.id).name if split_reference(config.env.id) else config.env.id
    console = {key: value for key, value in flatten(config).items() if key.startswith("atari.")}
    protocol = {
        key: plain_value(value)
        for key, value in console.items()
        if SETTINGS[key].role == "task" and value != SETTINGS[key].default
    }
    files = _files(config, code, now) if code else {}
    kwargs = msgspec.to_builtins(config.env.kwargs)
    return Task(env, kwargs, max_episode_steps, protocol, files, bool(config.agent.rule))


def file_of(reference: str, code: Code) -> str:
    """The file that `file.py:name` or `module:name` stands for. Empty if it is an installed one."""
    source = reference.rpartition(":")[0]
    return source if split_reference(reference) else code.modules.get(source, "")


def _files(config: Config, code: Path, now: bool) -> dict[str, str]:
    """By their paths from the environment's file, or else from the user's folder, so that a project may move."""
    if not (frozen := read_frozen(code)):
        copy = code / Path(config.env.id.rpartition(":")[0]).name
        return {ENTRY: _digest(copy, fingerprint(str(copy)))} if copy.is_file() else {}
    if not (own := frozen.env):
        return {}
    digests, entry = _digests(frozen, own, code / frozen.store), file_of(config.env.id, own)
    roots = [f"{Path(entry).parent}/"] * bool(entry) + [f"{frozen.folder}/"]
    files = {path.removeprefix(next(filter(path.startswith, roots), "")): each for path, each in digests.items()}
    files |= {ENTRY: digests[entry]} if entry in digests else {}
    if now:
        return files | {f"${name}": mark for name, mark in variable_marks(own.variables, user_variables()).items()}
    return files | {name: mark for name, mark in frozen.versions[-1].marks.items() if name[1:] in own.variables}


def _digests(frozen: Frozen, own: Code, store: Path) -> dict[str, str]:
    """By absolute path. That includes files that were copied after the trial."""
    digests = {path: _digest(Path(f"{store}{path}"), file.sha256) for path, file in own.files.items()}
    recorded = frozen.files
    for copy in store.rglob("*"):
        if (path := f"/{copy.relative_to(store)}") not in recorded and copy.is_file():
            digests[path] = _digest(copy, fingerprint(str(copy)))
    for folder, endings in own.listings.items():
        listed = (path for path in own.files if str(Path(path).parent) == folder and path.endswith(tuple(endings)))
        digests[f"{folder}/*"] = digest_of(dict.fromkeys(listed, ""))
    return digests


def _digest(file: Path, content: str) -> str:
    """Comments and layout do not change that of a module. The runs of a sweep have the same, and parse it once."""
    if content not in _meanings:
        _meanings[content] = (file.suffix == ".py" and meaning_of(str(file))) or content
    return _meanings[content][:16]
