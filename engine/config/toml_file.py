"""Config files: reading them with errors that name the line, and writing them."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.schema import (
    KWARGS,
    SECTIONS,
    check_value,
    flatten,
    split_argument,
    with_single_arguments,
    with_values,
)
from gymdeck.engine.config.settings import FORMAT, Change, Config, RaceCost
from gymdeck.engine.errors import InputError

MAX_BYTES = 1_000_000
# Top-level keys that are not settings, with their types.
_SPECIAL = {"extends": str, "format": int, "changes": tuple[Change, ...], "race": RaceCost, "sweep": dict[str, Any]}


def read_values(path: Path) -> dict[str, Any]:
    """A file's checked settings by dotted key, with any of extends, format, changes, race and sweep."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES:,} bytes, too large for a config file.")
        text = data.decode("utf-8-sig")
        document = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if isinstance(version := document.get("format"), int) and version > FORMAT:
        raise InputError(f"{path} has format {version}, from a newer gymdeck. Upgrade to open it.")

    values = {}
    for key, value in _dotted(document).items():
        try:
            values[key] = msgspec.convert(value, _SPECIAL[key]) if key in _SPECIAL else check_value(key, value)
        except (InputError, msgspec.ValidationError) as error:
            cause = error if isinstance(error, InputError) else f"{key}: {error}."
            raise InputError(f"{path}, line {_line_of(key, text)}: {cause}") from None
    return anchor_references(values, path.parent)


def read_config(path: Path) -> Config:
    """A config that was stored whole."""
    return with_values(Config(), {**read_values(path), "format": FORMAT})


def anchor_references(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Make the file in each `file.py:name`, and the Python, absolute, taking them as relative to `folder`."""
    anchored = dict(values)
    for key in ("env.id", "agent.name", "agent.rule"):
        if reference := split_reference(values.get(key, "")):
            anchored[key] = f"{(folder / Path(reference[0]).expanduser()).resolve()}:{reference[1]}"
    if "/" in (python := values.get("env.python", "")) or (python and (folder / python).is_dir()):
        # Not resolved: a virtual environment's Python is a link to another.
        anchored["env.python"] = os.path.abspath(folder / Path(python).expanduser())  # noqa: PTH100
    return anchored


def dump_values(values: Mapping[str, Any]) -> str:
    """TOML for settings given by dotted key."""
    document: dict[str, Any] = {}
    for key, value in values.items():
        *tables, name = key.split(".", 2 if split_argument(key)[1] else 1)
        table = document
        for step in tables:
            table = table.setdefault(step, {})
        table[name] = "none" if value is None else msgspec.to_builtins(value)
    return tomli_w.dumps(document)


def dump_config(config: Config) -> str:
    records = {name: record for name in ("changes", "race") if (record := getattr(config, name))}
    return dump_values({"format": FORMAT, **flatten(config), **records})


def _dotted(document: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for name, table in document.items():
        if name in _SPECIAL or not isinstance(table, dict) or not (table or name in SECTIONS):
            flat[name] = table
            continue
        for key, value in table.items():
            if f"{name}.{key}" in KWARGS and isinstance(value, dict):
                flat.update(with_single_arguments({f"{name}.{key}": value}))
            else:
                flat[f"{name}.{key}"] = value
    return flat


def _line_of(key: str, text: str) -> int:
    """The line that sets `key`, or else the one that opens its table. tomllib keeps no positions."""
    table, nearest = "", 1
    for number, line in enumerate(text.split("\n"), 1):
        name = re.sub(r"""[\s"'\[\]]""", "", re.split("[=#]", line)[0])
        if line.lstrip().startswith("[") and "," not in name:
            table = name + "."
        else:
            name = table + name
        if (name + ".").startswith(key + "."):
            return number
        if key.startswith(name + "."):
            nearest = number
    return nearest
