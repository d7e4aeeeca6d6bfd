"""What is known of a config's environment and code: from the run's own record, or from a trial of the originals.

Wherever a function takes `code`, that is a run's folder of frozen files. None stands for the files as they are now.
"""

import functools
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.schema import SETTINGS, with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs import freezing
from gymdeck.engine.envs.frozen import (
    Code,
    Frozen,
    Traits,
    Version,
    listed_files,
    read_frozen,
    signature,
    variable_marks,
)
from gymdeck.engine.envs.hosts import BUILT_IN, Facts, Hosts, Site
from gymdeck.engine.envs.originals import check_originals
from gymdeck.engine.envs.process import Abandoned, EnvError
from gymdeck.engine.envs.spec import DEFAULT_LIMITS, EnvironmentSpec
from gymdeck.engine.envs.trial import check_brightness, run_trial
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.processes import user_variables
from gymdeck.engine.tasks.catalog import family_of, is_built_in


class Tried(NamedTuple):
    facts: Facts
    traits: Traits
    code: Code | None = None


class _Staged(NamedTuple):
    frozen: Frozen
    folder: tempfile.TemporaryDirectory[str]


_trials: dict[Any, Tried] = {}
_staged: dict[Any, _Staged] = {}
_guard = threading.RLock()
_holding = threading.local()


def probe(config: Config, code: Path | None = None) -> EnvironmentSpec:
    """The environment's spaces and limits. Raises InputError, with the fix, if it cannot be trained on."""
    facts, traits, _ = tried(config, code)
    env_spec = facts.env_spec(config)
    longer = traits.long_episodes and not config.env.max_episode_steps
    return replace(env_spec, max_episode_steps=DEFAULT_LIMITS[1]) if longer else env_spec


def run_env_spec(config: Config, code: Path | None = None) -> EnvironmentSpec:
    """As `probe`, for a worker, in which making a built-in task is quicker than a trial."""
    if not is_built_in(config.env.id, config.env.python):
        return probe(config, code)
    with open_hosts(config, code, 1, 1) as hosts:
        return hosts.facts.env_spec(config)


def tried(config: Config, code: Path | None = None) -> Tried:
    if code is None or is_built_in(config.env.id, config.env.python):
        return _try_originals(config, Path.cwd())
    frozen = read_frozen(code)
    if frozen and frozen.facts and frozen.traits:
        return Tried(frozen.facts, frozen.traits, frozen.env)
    return _try_single_files(_essence(config), code)


def traits_of(config: Config, code: Path | None) -> Traits:
    """Without a trial for a built-in task, whose copies are independent."""
    return Traits(0, 0) if is_built_in(config.env.id, config.env.python) else tried(config, code).traits


def staged(config: Config, folder: Path | None = None, *, keeps_normalisers: bool = False) -> Path | None:
    """A folder like a run's `code`, with the user's files as they are now in `folder`. None if there are none."""
    own_env, own_agent = not is_built_in(config.env.id, config.env.python), split_reference(config.agent.name)
    if not (own_env or own_agent):
        return None
    folder = folder or Path.cwd()
    key = (_essence(config), _essence(config.for_evaluation()), own_agent, folder, keeps_normalisers)
    with _guard:
        if key not in _staged or not all(map(_is_current, _staged[key].frozen.parts.values())):
            frozen = Frozen(str(folder), time.time(), keeps_normalisers=keeps_normalisers)
            if own_env:
                frozen.facts, frozen.traits, frozen.env = _try_originals(config, folder, keeps_normalisers)
            if frozen.env and config.eval.kwargs:
                held_out = _try_originals(config.for_evaluation(), folder, keeps_normalisers)
                assert held_out.code and frozen.traits
                frozen.env, frozen.traits = frozen.env.joined(held_out.code), frozen.traits.joined(held_out.traits)
            if own_agent:
                frozen.agent = freezing.agent_code(config.agent.name, folder)
            frozen.versions = [Version(0, frozen.marks())]
            stage = tempfile.TemporaryDirectory(prefix="gymdeck-")
            freezing.copy_files(frozen, Path(stage.name))
            frozen.write(Path(stage.name))
            _staged[key] = _Staged(frozen, stage)
        return Path(_staged[key].folder.name)


@contextmanager
def holding_code() -> Iterator[None]:
    """Within this, new runs take the user's files as they were when this thread first used them."""
    outer = getattr(_holding, "seen", None)
    _holding.seen = set() if outer is None else outer
    try:
        yield
    finally:
        _holding.seen = outer


def open_hosts(config: Config, code: Path | None, count: int, processes: int, **options: Any) -> Hosts:
    """`options` go to `Hosts`. With one process or none, a built-in task runs within this one."""
    built_in = is_built_in(config.env.id, config.env.python)
    site = BUILT_IN if built_in else _site(config, code or staged(config))
    try:
        return Hosts(config, site, count, 0 if built_in and processes < 2 else max(1, processes), **options)
    except Abandoned:
        raise
    except EnvError as error:
        raise RunError(f"The environment failed as it was made: {error}.") from error.__cause__


def _site(config: Config, code: Path | None) -> Site:
    assert code
    frozen, (_, traits, env) = read_frozen(code), tried(config, code)
    if frozen and env:
        check_originals(frozen, code)
        folder = Path(frozen.folder if Path(frozen.folder).is_dir() else f"{code / frozen.store}{frozen.folder}")
        paths = env.entry, env.first_paths, env.last_paths
        site = _trial_site(config, folder, paths, frozen.keeps_normalisers, frozen.file_options(env, code))
    else:
        site = _single_files_site(config, code)
    apart = traits.exclusive != "nothing"
    known = {"draws": traits.draws, "carried": traits.carried, "owns_modules": apart}
    return Site(site.folder, {**site.request, **known}, apart, traits.slowest_seconds)


def _trial_site(config: Config, folder: Path, paths: Any, keeps_normalisers: bool, files: dict[str, Any]) -> Site:
    package = family_of(config.env.id).registered_by
    request = {
        **dict(zip(("entry", "first_paths", "last_paths"), paths, strict=True)),
        "id": f"{package}:{config.env.id}" if package else config.env.id,
        "files": {"store": "", **files},
        "keeps_normalisers": keeps_normalisers,
        **{"draws": True, "carried": [], "owns_modules": False},
    }
    return Site(folder, request)


def _single_files_site(config: Config, code: Path) -> Site:
    """For a run that has a copy of its one file and no record. Its policy knows what its wrappers gave it."""
    reference = split_reference(config.env.id)
    kept = code / Path(reference[0]).name if reference else None
    copies = {reference[0]: str(kept)} if reference and kept and kept.is_file() else {}
    return _trial_site(config, Path.cwd(), freezing.import_paths(config.env.id, Path.cwd()), True, {"copies": copies})


@functools.lru_cache(maxsize=16)
def _try_single_files(essence: bytes, code: Path) -> Tried:
    config: Config = msgspec.msgpack.decode(essence, type=Config)
    trial = run_trial(config, _single_files_site(config, code))
    return Tried(trial.facts, trial.traits)


def _try_originals(config: Config, folder: Path, keeps_normalisers: bool = False) -> Tried:
    key = (essence := _essence(config), folder, keeps_normalisers)
    with _guard:
        if key not in _trials or not _is_current(_trials[key].code):
            _trials[key] = _new_trial(msgspec.msgpack.decode(essence, type=Config), folder, keeps_normalisers)
            _is_current(_trials[key].code)
            if not _trials[key].traits.masks:
                # With no masks to follow, the trial is the same either way.
                for masks in (False, True):
                    _trials[(_essence(with_values(config, {"env.masks": masks})), *key[1:])] = _trials[key]
        return _trials[key]


def _new_trial(config: Config, folder: Path, keeps_normalisers: bool) -> Tried:
    env = config.env
    if is_built_in(env.id, env.python):
        trial = run_trial(config, BUILT_IN)
        return Tried(trial.facts, trial.traits)
    if family_of(env.id).built_in_only:
        raise InputError(f"{env.id} runs on gymdeck's own emulator, so it takes no --python.")
    for file, _ in filter(None, map(split_reference, (env.id, config.agent.rule))):
        if not Path(file).is_file():
            raise InputError(f"The file {file} does not exist.")
    began, paths = time.time(), freezing.import_paths(env.id, folder)
    trial = run_trial(config, _trial_site(config, folder, paths, keeps_normalisers, {}))
    check_brightness(trial)
    # An installed environment's code is not copied, so its version stands for it.
    package = "" if split_reference(env.id) else env.id.partition(":")[0].partition(".")[0]
    found = {"folder": str(folder), "packages": trial.facts.packages, "version": trial.facts.packages.get(package, "")}
    code = freezing.env_code(paths, {**trial.findings, **found}, env.kwargs, began)
    return Tried(trial.facts, trial.traits, code)


def _essence(config: Config) -> bytes:
    """The config reduced to what a trial depends on, so that the runs of a sweep can share one."""
    values = {key: attrgetter(key)(config) for key, setting in SETTINGS.items() if setting.in_trial}
    return msgspec.msgpack.encode(with_values(Config(), values))


def _is_current(code: Code | None) -> bool:
    seen = getattr(_holding, "seen", None)
    if code is None or (seen is not None and code.digest in seen):
        return True
    current = (
        all(signature(path) == (file.size, file.modified) for path, file in code.files.items())
        and all(set(listed_files(*listing)) <= code.files.keys() for listing in code.listings.items())
        and not any(Path(path).exists() for path in code.absent)
        and variable_marks(code.variables, user_variables()) == code.variables
    )
    if current and seen is not None:
        seen.add(code.digest)
    return current
