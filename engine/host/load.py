"""From `--env`'s text to an environment, importing as `python -m` would from the user's folder."""

from __future__ import annotations

import copy
import importlib
import importlib.util
import os
import sys
import warnings
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.host.frozen import FrozenFiles
from gymdeck.engine.host.parameters import takes
from gymdeck.engine.host.spaces import is_a

LIBRARIES = ("gymnasium", "gym")


def module_name(file: Path, folder: Path) -> tuple[str, Path]:
    """A file's dotted name, and the folder that it is imported from: above its package, or else `folder`."""
    root = file.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    if root == file.parent and folder in file.parents:
        root = folder if all(map(str.isidentifier, file.parent.relative_to(folder).parts)) else root
    parts = file.relative_to(root).with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] == "__init__" else parts), root


def import_file(file: str, name: str, files: FrozenFiles) -> ModuleType:
    """Import it under its dotted name, unless that is taken, as it is if users call their file random.py."""
    top = name.partition(".")[0]
    free = all(map(str.isidentifier, name.split("."))) and (top not in sys.modules or top in files.modules)
    if free and (spec := importlib.util.find_spec(name)) and (spec.origin or "").endswith(file):
        return importlib.import_module(name)
    return import_privately(file, files)


def import_privately(file: str, files: FrozenFiles) -> ModuleType:
    private = f"user_{zlib.crc32(os.fsencode(files.source_of(file))):x}"
    if private not in sys.modules:
        files.modules[private] = file
        spec = files.spec(private, file)
        assert spec.loader
        module = sys.modules[private] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[private]
            raise
    return sys.modules[private]


def find_maker(env_id: str, entry: str, files: FrozenFiles) -> Any:
    """The registered spec, class or function that an id stands for. `entry` is its file's dotted name."""
    source, _, name = env_id.rpartition(":")
    module = None
    if source.endswith(".py"):
        module = import_file(source, entry, files)
    elif source:
        module = _import(source)
    else:
        importlib.import_module(next((each for each in LIBRARIES if importlib.util.find_spec(each)), LIBRARIES[0]))
    if module and hasattr(module, name):
        return getattr(module, name)
    known = registered_specs()
    if name in known or not source:
        return find_spec(name, known)
    raise InputError(f"{Path(source).name} defines no {name}.{suggest(name, [*dir(module), *known])}")


def find_rule(reference: str, files: FrozenFiles) -> Any:
    """The function or class of a baseline, from `file.py:name` or `package.module:name`."""
    source, _, name = reference.rpartition(":")
    if source.endswith(".py"):
        entry, root = module_name(Path(source), Path.cwd())
        sys.path += [str(root), str(Path(source).parent)]
        known = (each for each, file in files.modules.items() if file == source)
        module = import_file(source, next(known, entry), files)
    else:
        module = _import(source)
    if not callable(rule := getattr(module, name, None)):
        raise InputError(f"{Path(source).name} defines no function {name}.{suggest(name, dir(module))}")
    return rule


def _import(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not (module + ".").startswith(f"{error.name}."):
            raise
        raise InputError(f"There is no module {error.name} in {Path.cwd()} or for {sys.executable}.") from None


def registered_specs() -> dict[str, Any]:
    specs: dict[str, Any] = {}
    for library in reversed(LIBRARIES):
        if library in sys.modules:
            registry = sys.modules[library].envs.registry
            specs.update(registry if isinstance(registry, dict) else {spec.id: spec for spec in registry.all()})
    return specs


def find_spec(name: str, known: dict[str, Any]) -> Any:
    if name in known:
        return known[name]
    base = name.rpartition("-v")[0] or name
    if versions := [each for each in known if each.rpartition("-v")[0] == base]:
        newest = max(versions, key=lambda each: (len(each), each))
        raise InputError(f"Gymnasium has no {name}. The current version is {newest}.")
    if name.endswith(".py"):
        raise InputError(f"Unknown environment {name!r}. Write {name}:ClassName.")
    raise InputError(
        f"Unknown environment {name!r}.{suggest(name, known)} "
        f"If another package registers it, write package:{name}. For your own, write file.py:Name."
    )


def make(maker: Any, kwargs: dict[str, Any], render: bool) -> Any:
    """With `render`, ask for RGB frames in whichever way the environment offers."""
    kwargs = {name: value for name, value in copy.deepcopy(kwargs).items() if name != "render_mode"}
    if is_a(maker, "EnvSpec"):
        library = sys.modules[type(maker).__module__.partition(".")[0]]
        creator = maker.entry_point
        if isinstance(creator, str):
            module, _, name = creator.partition(":")
            creator = getattr(importlib.import_module(module), name)
        if render and takes(creator, "render_mode", among_keywords=library.__name__ == "gymnasium"):
            kwargs["render_mode"] = "rgb_array"
        if hasattr(maker, "disable_env_checker"):
            kwargs["disable_env_checker"] = True
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            env = library.make(maker.id, **kwargs)
    elif callable(maker):
        drawing = render and takes(maker, "render_mode", among_keywords=False)
        env = maker(**kwargs, **({"render_mode": "rgb_array"} if drawing else {}))
    else:
        raise InputError("The name after the colon must be an environment's class, or a function that makes one.")
    if not is_a(env, "Env"):
        raise InputError(f"{type(env).__name__} must derive from gymnasium.Env or gym.Env.")
    if render and getattr(env.unwrapped, "render_mode", None) != "rgb_array":
        env.unwrapped.render_mode = "rgb_array"
    return env
