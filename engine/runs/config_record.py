"""What a checkpoint keeps of its config, to detect later edits of config.toml."""

import json
from pathlib import Path

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.schema import SETTINGS, check_value, flatten, format_value, keys_where, with_single_arguments
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.files import write_whole
from gymdeck.engine.runs.folder import Run

# These may be edited in a stored run: when it ends, where it runs and how it reports.
_EDITABLE = keys_where(
    lambda setting: setting.editable or (setting.role == "bookkeeping" and not setting.shapes_weights)
)


class EditedError(DamagedError, InputError):
    """A run's config.toml no longer says what the run trained with."""


def config_record(config: Config, env_steps: int) -> dict[str, str]:
    """The settings that shaped a run up to that step, as text by key."""
    values = {key: check_value(key, value) for key, value in flatten(config).items() if key not in _EDITABLE}
    values = with_single_arguments(values)
    for key in ("env.id", "agent.name", "agent.rule"):
        if split_reference(values.get(key, "")):
            values[key] = Path(values[key]).name  # A user's project may move.
    changes = sorted((each for each in config.changes if each.step <= env_steps), key=lambda each: each.step)
    values["changes"] = [[each.step, each.key, float(each.value)] for each in changes]
    return {key: format_value(value) for key, value in values.items()}


def write_trained(run: Run, config: Config, env_steps: int) -> None:
    """Keep the record, with the budget, outside the checkpoints too, which people delete to free space."""
    content = json.dumps({"config": config_record(config, env_steps), "budget": _budget(config)}).encode()
    if not run.trained_file.exists() or run.trained_file.read_bytes() != content:
        write_whole(run.trained_file, content)


def check_trained(run: Run, config: Config) -> None:
    """Raise EditedError if a finished run's config names other settings or another budget than it ended with."""
    try:
        trained = json.loads(run.trained_file.read_bytes())
        record, budget = dict(trained["config"]), trained["budget"]
    except FileNotFoundError, ValueError, KeyError, TypeError:
        return
    if (status := run.status()).state == "finished":
        check_record(run, config, record, status.env_steps)
        if budget != _budget(config):
            raise EditedError(
                f"The budget of {run.name} was edited after it finished. Put it back, or give it to `gymdeck resume`."
            )


def _budget(config: Config) -> list[float]:
    return [config.run.steps, config.run.episodes, config.run.minutes]


def check_record(run: Run, config: Config, record: dict[str, str], env_steps: int) -> None:
    """Raise EditedError unless `config` is the one that `record` was taken from."""
    now = config_record(config, env_steps)
    # A setting that is newer than the record had its default.
    then = {key: format_value(check_value(key, SETTINGS[key].default)) for key in now.keys() & SETTINGS.keys()} | record
    keys = ["agent.name"] if now["agent.name"] != then["agent.name"] else sorted(now.keys() | then.keys())
    edits = [
        f"{key} is {now.get(key, 'unset')}, but the run trained with {then.get(key, 'none')}"
        for key in keys
        if now.get(key) != then.get(key)
    ]
    if edits:
        raise EditedError(
            f"The config.toml of {run.name} was edited: {'; '.join(edits)}. "
            f"Put that back. To try other settings, then start a new run with --from {run.name}."
        )
