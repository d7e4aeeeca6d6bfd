"""Grids of settings, from `--set key=a,b` and from a file's [sweep] table."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gymdeck.engine.config.presets import load_preset
from gymdeck.engine.config.schema import check_value, parse_value
from gymdeck.engine.config.toml_file import anchor_references
from gymdeck.engine.errors import InputError

# The values to try, by dotted key.
Grid = dict[str, list[Any]]
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|.""", re.DOTALL)


def parse_grid(assignments: list[str]) -> Grid:
    """From `section.key=a,b` texts. Commas within brackets, braces or quotes separate nothing."""
    grid: Grid = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"Expected section.key=a,b, not {assignment!r}.")
        if key in grid:
            raise InputError(f"{key} is set twice. Give all its values at once, as in {key}=a,b.")
        parts = _split(text)
        if len(parts) > 1 and not all(map(str.strip, parts)):
            raise InputError(f"{assignment!r} has an empty value.")
        grid[key] = [parse_value(key, part) for part in parts]
    return grid


def split_grid(grid: Grid) -> tuple[dict[str, Any], Grid]:
    """The settings that have one value, and those that have several."""
    fixed = {key: values[0] for key, values in grid.items() if len(values) == 1}
    return fixed, {key: values for key, values in grid.items() if key not in fixed}


def stored_grid(source: str | None, saved: Path | None = None) -> tuple[Grid, int]:
    """The grid and the number of seeds in the [sweep] table of a preset or TOML file."""
    table = dict(_dotted(load_preset(source, saved).get("sweep", {}))) if source else {}
    seeds = table.pop("seeds", 1)
    if type(seeds) is not int:
        raise InputError(f"{source}: in [sweep], seeds must be a count, such as 3.")
    folder = Path(source or "").expanduser().parent
    grid: Grid = {}
    for key, values in table.items():
        if not isinstance(values, list) or not values:
            raise InputError(f"{source}: in [sweep], {key} must be a list of the values to try.")
        try:
            grid[key] = [anchor_references({key: check_value(key, value)}, folder)[key] for value in values]
        except InputError as error:
            raise InputError(f"{source}, in [sweep]: {error}") from None
    return grid, seeds


def _split(text: str) -> list[str]:
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
