"""A run or sweep that is being composed: what was typed, what it means, and the command that does the same."""

import copy
import shlex
from typing import Any

from gymdeck.engine.config.grid import Grid, parse_grid, split_grid, stored_grid
from gymdeck.engine.config.presets import load_preset, overlay, save_preset
from gymdeck.engine.config.request import BUDGETS, Request, with_new_budget
from gymdeck.engine.config.schema import SETTINGS, flatten, format_value, parse_value
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.checks import check_config
from gymdeck.engine.planning.resolve import resolve_with_spec
from gymdeck.engine.runs.create import create_run
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home, check_name
from gymdeck.engine.runs.queue import enqueue
from gymdeck.engine.runs.sweep import MAX_RUNS, start_sweep

# Fields that are no settings of the run, with their help.
NAME, SEEDS, LIVE_VIEW = "name", "seeds", "live view"
EXTRAS = {
    NAME: "The name of the run or sweep. Leave it empty for a new one.",
    SEEDS: "More than one queues a sweep, as do commas in any setting: 0.95,0.99 tries both.",
    LIVE_VIEW: "Show the policy playing while it trains. r turns that on and off at any time.",
}
# The settings that decide what the others are by default.
DECIDING = ("env.id", "env.kwargs", "agent.name", *BUDGETS)


def as_text(value: Any) -> str:
    """A value as it would be typed."""
    return value if isinstance(value, str) else format_value(value)


class Draft:
    def __init__(self, home: Home, source: str | None, texts: dict[str, str] | None = None) -> None:
        self.home, self.source = home, source
        # What the user changed, by field.
        self.texts = dict(texts or {})
        self._stored_grid, self._stored_seeds = stored_grid(source, home.presets)
        # The form shows no recorded changes. Asking for the values that it does show leaves those changes out.
        stored = load_preset(source, home.presets) if source else {}
        self._unchanged = {each.key: [stored[each.key]] for each in stored.get("changes", ()) if each.key in stored}

    def copy(self) -> Draft:
        twin = copy.copy(self)
        twin.texts = dict(self.texts)
        return twin

    def problem_with(self, key: str) -> str:
        """What is wrong with one field, taken alone."""
        try:
            if key in self.texts:
                self._parse(key)
        except InputError as error:
            return str(error)
        return ""

    @property
    def watches(self) -> bool:
        return self.texts.get(LIVE_VIEW) == "true"

    def command(self) -> str:
        request, grid = self._plan()
        words = request.arguments()
        for key, values in grid.items():
            words += ["--set", f"{key}={','.join(map(format_value, values))}"]
        sweeps = self._sweeps(grid)
        words += ["--seeds", str(self._seeds)] if sweeps and SEEDS in self.texts else []
        words += ["--name", self.texts[NAME]] if NAME in self.texts else []
        return shlex.join(["gymdeck", "sweep" if sweeps else "train", *words])

    def runs(self) -> int:
        count, (request, grid) = self._seeds, self._plan()
        for key, values in {**self._stored_grid, **grid}.items():
            count *= 1 if key in request.values else len(values)
        return count

    def defaults(self) -> tuple[dict[str, str], EnvironmentSpec]:
        """What each field is unless changed, given the environment, agent and budget. This tries the environment."""
        values = {key: value for key, value in self._first_values().items() if key in DECIDING}
        config, env_spec = resolve_with_spec(Request(self.source, values), self.home.path)
        stored = {key: ",".join(map(as_text, values)) for key, values in self._stored_grid.items()}
        texts = {key: as_text(value) for key, value in flatten(config).items()}
        return {**texts, **stored, SEEDS: str(self._stored_seeds), LIVE_VIEW: "false"}, env_spec

    def check(self) -> None:
        """Refuse settings that cannot work together. Of a sweep, this checks the first run."""
        check_config(*resolve_with_spec(Request(self.source, self._first_values()), self.home.path))

    def start(self) -> list[Run]:
        request, grid = self._plan()
        name = self.texts.get(NAME)
        if self._sweeps(grid):
            return start_sweep(self.home, request, grid, self._seeds, name).runs
        enqueue(self.home, [run := create_run(self.home, request, name)])
        return [run]

    def save(self, name: str) -> None:
        """Keep the settings as a preset."""
        self.check()
        request, grid = self._plan()
        values = with_new_budget(request.checked_values())
        if self.source and self.source.endswith(".toml"):
            # A clone's preset must outlive the run that it came from.
            values = overlay(load_preset(self.source), values)
        elif self.source:
            values["extends"] = self.source
        elif "agent.name" not in grid:
            # A file gets no derived settings, so it has to hold those that the form shows.
            config, _ = resolve_with_spec(Request(None, self._first_values()), self.home.path)
            shown = {key: value for key, value in flatten(config).items() if not SETTINGS[key].per_machine}
            values = shown | values
        if self._sweeps(grid):
            stored = {key: each for key, each in self._stored_grid.items() if key not in request.values}
            values["sweep"] = {**stored, **grid, "seeds": self._seeds}
        changed = ", ".join(f"{key}={text}" for key, text in self.texts.items() if key in SETTINGS)
        about = {"about.family": "yours", "about.description": changed or "As it was.", "about.typical_time": ""}
        save_preset(check_name(name), {**values, **about}, self.home.presets)

    @property
    def _seeds(self) -> int:
        return int(self._parse(SEEDS)[0]) if SEEDS in self.texts else self._stored_seeds

    def _sweeps(self, grid: Grid) -> bool:
        return bool(grid or self._stored_grid or self._seeds > 1)

    def _plan(self) -> tuple[Request, Grid]:
        parsed = {key: self._parse(key) for key in self.texts}
        settings = {key: values for key, values in parsed.items() if key not in EXTRAS}
        if "agent.name" not in settings:
            settings = {key: each for key, each in self._unchanged.items() if key not in self._stored_grid} | settings
        fixed, grid = split_grid(settings)
        return Request(self.source, fixed), grid

    def _first_values(self) -> dict[str, Any]:
        given = {key: self._parse(key)[0] for key in self.texts if key in SETTINGS and not self.problem_with(key)}
        return {**{key: values[0] for key, values in self._stored_grid.items()}, **given}

    def _parse(self, key: str) -> list[Any]:
        text = self.texts[key]
        if key == NAME:
            return [check_name(text)]
        if key == SEEDS and not (text.isdecimal() and 1 <= int(text) <= MAX_RUNS):
            raise InputError(f"seeds must be a count from 1 to {MAX_RUNS:,}.")
        if key == LIVE_VIEW and text not in ("true", "false"):
            raise InputError("live view must be true or false.")
        if key in EXTRAS:
            return [text]
        # A run's name can hold a comma.
        return [parse_value(key, text)] if key == "run.start_from" else parse_grid([f"{key}={text}"])[key]
