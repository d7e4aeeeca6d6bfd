"""Where a new run's settings start from: a preset, the run that it starts from, or nothing."""

import functools
from contextlib import suppress
from pathlib import Path
from typing import Any

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.presets import list_presets, load_preset, overlay
from gymdeck.engine.config.request import with_new_budget
from gymdeck.engine.config.schema import SETTINGS, flatten, without_specific
from gymdeck.engine.config.toml_file import read_config
from gymdeck.engine.errors import InputError
from gymdeck.engine.files import SAVED_PRESETS

# Beside its recipe, these say what a run's policy has learned to see and do.
_ALSO_INHERITED = ("env.id", "env.action_repeat", "env.history", "env.frame_stack", "eval.action_repeat")
_NOT_INHERITED = ("run.", "eval.", "safety.", "env.penalty_horizon")
_built_in_presets = functools.cache(list_presets)


def starting_values(source: str | None, given: dict[str, Any], home: Path | None) -> tuple[dict[str, Any], bool]:
    """The user's values on top of that start, and whether it was a preset."""
    preset = load_preset(source, home and home / SAVED_PRESETS) if source else _tuned_for(given)
    base = preset or (_inherited(given, home) if "env.id" in given else {})
    base.pop("sweep", None)
    old, new = base.get("agent.name"), given.get("agent.name")
    if old and new and agent_info(old).family != agent_info(new).family:
        base = without_specific(base, "agent")
    return overlay(base, with_new_budget(given)), bool(source or preset)


def _tuned_for(given: dict[str, Any]) -> dict[str, Any]:
    """The built-in preset for exactly this environment, if there is one."""
    if any(key.startswith("env.kwargs") for key in given):
        return {}
    fitting = [
        preset.name
        for preset in _built_in_presets()
        if preset.env == given.get("env.id")
        and given.get("agent.name", preset.agent) == preset.agent
        and "/" not in preset.name
    ]
    return load_preset(min(fitting, key=len)) if fitting else {}


def _inherited(given: dict[str, Any], home: Path | None) -> dict[str, Any]:
    """The recipe of the run that this one starts from. Storing the run reports any fault in that one."""
    if home and (name := Path(given.get("run.start_from", "").partition(":")[0]).name):
        with suppress(InputError):
            return {
                key: value
                for key, value in flatten(read_config(home / name / "config.toml")).items()
                if key in _ALSO_INHERITED or (SETTINGS[key].role == "recipe" and not key.startswith(_NOT_INHERITED))
            }
    return {}
