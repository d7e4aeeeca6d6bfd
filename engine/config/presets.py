"""Finding presets, built in or saved by the user, and following what they extend."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gymdeck.engine.config.agents import AGENTS, agent_info, agent_kind
from gymdeck.engine.config.schema import without_specific
from gymdeck.engine.config.toml_file import dump_values, read_values
from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.files import write_whole

BUILT_IN = Path(__file__).parents[2] / "presets"
_DEFAULTS = BUILT_IN / "defaults"
TRAINED_WALKER = BUILT_IN / "trained" / "walker"


class Preset(NamedTuple):
    name: str
    family: str
    description: str
    env: str
    agent: str
    target: float | None
    typical_time: str


def preset_files(saved: Path | None = None) -> dict[str, Path]:
    """Every preset's file by name. `saved` is the folder of the user's own."""
    return {
        file.relative_to(folder).with_suffix("").as_posix(): file
        for folder in filter(None, (saved, BUILT_IN))
        for file in sorted(folder.rglob("*.toml"))
        if file.parent not in (_DEFAULTS, TRAINED_WALKER)
    }


def list_presets(saved: Path | None = None) -> list[Preset]:
    presets = []
    for name in preset_files(saved):
        try:
            values = load_preset(name, saved)
        except InputError as error:
            values = {"about.description": f"Unusable: {error}"}
        presets.append(
            Preset(
                name,
                values.get("about.family", "yours"),
                values.get("about.description", ""),
                values.get("env.id", ""),
                values.get("agent.name", ""),
                values.get("eval.target"),
                values.get("about.typical_time", ""),
            )
        )
    return sorted(presets, key=lambda preset: ("/" in preset.name, preset.family, preset.name))


def load_preset(source: str, saved: Path | None = None) -> dict[str, Any]:
    """The settings of a named preset or a TOML file, on top of those that it extends."""
    chain = [_locate(source, Path(), saved)]
    values = read_values(chain[0])
    while parent := values.pop("extends", None):
        file = _locate(parent, chain[-1].parent, saved)
        if file.resolve() in map(Path.resolve, chain):
            raise InputError(f"{chain[-1]} extends {parent}, which leads back to itself.")
        chain.append(file)
        inherited = read_values(file)
        inherited.pop("sweep", None)
        values = overlay(inherited, values)
    return values


def overlay(base: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` on top of `base`, which drops what is specific to its environment if `values` name another."""
    if "env.id" in base and values.get("env.id", base["env.id"]) != base["env.id"]:
        base = {key: value for key, value in without_specific(base, "env").items() if key != "race"}
    if "changes" in base:
        base = {**base, "changes": tuple(each for each in base["changes"] if not _overrides(values, each.key))}
    return {**base, **values}


def default_values(name: str) -> dict[str, Any]:
    """What `presets/defaults` holds for an agent or a kind of environment."""
    file = _DEFAULTS / f"{name}.toml"
    return load_preset(str(file)) if file.exists() else {}


def agent_defaults(agent: str) -> dict[str, Any]:
    """An agent's file in `presets/defaults`, or else that of the first agent of its family that has one."""
    relatives = [name for name, info in AGENTS.items() if info.family == agent_info(agent).family]
    return next(filter(None, map(default_values, [agent_kind(agent), *relatives])), {})


def save_preset(name: str, values: Mapping[str, Any], saved: Path) -> Path:
    """Store settings, which may include `extends`, under a name that the caller has checked."""
    if name in preset_files(saved):
        raise InputError(f"A preset named {name} exists. Choose another name.")
    saved.mkdir(parents=True, exist_ok=True)
    file = saved / f"{name}.toml"
    write_whole(file, dump_values({"about.family": "yours", **values}).encode())
    return file


def _overrides(values: Mapping[str, Any], changed: str) -> bool:
    """Whether `values` set what a recorded change altered, or name an environment, an agent or a starting run."""
    # A scheduled setting goes with its floor, its horizon and its shape.
    family = changed.removesuffix("_floor")
    return any(key.startswith(family) or key in ("env.id", "agent.name", "run.start_from") for key in values)


def _locate(source: str, folder: Path, saved: Path | None) -> Path:
    if source.lower().endswith(".toml"):
        return folder / Path(source).expanduser()
    files = preset_files(saved)
    if source not in files:
        raise InputError(f"Unknown preset {source!r}.{suggest(source, files)} `gymdeck presets` lists them.")
    return files[source]
