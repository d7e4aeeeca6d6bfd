"""What makes two runs the same experiment."""

from pathlib import Path

from gymdeck.engine.config.schema import check_value, flatten, format_value, keys_where, with_single_arguments
from gymdeck.engine.config.settings import Config
from gymdeck.engine.runs.code import code_versions

_IGNORED = ("run.seed", *keys_where(lambda setting: setting.role == "bookkeeping"))


def identity(config: Config, code: Path | None = None) -> dict[str, str]:
    """Everything but the seed that decides a run's results, as text by key.

    That includes the user's code and data: as a run's `code` has them, or else the originals.
    """
    # Checking makes 0 and 0.0 one value, as storing a config does.
    values = {key: check_value(key, value) for key, value in flatten(config).items() if key not in _IGNORED}
    values = with_single_arguments(values)
    # Cores beyond two are chosen from timings, which vary.
    values["run.threads"] = min(2, values["run.threads"])
    if not values["env.python"]:
        del values["env.python"]
    first, *later = versions = code_versions(config, code)
    texts = {key: plain_value(value) for key, value in values.items()} | first.marks
    for earlier, version in zip(versions, later, strict=False):
        for key, mark in version.marks.items():
            if mark != earlier.marks.get(key):
                texts[key] = f"{texts.get(key, 'unset')},{mark}@{version.step}"
    if config.changes:
        texts["changes"] = ",".join(f"{each.key}:{each.value:g}@{each.step}" for each in config.changes)
    return texts


def plain_value(value: object) -> str:
    """A setting's value as people type it."""
    return value if isinstance(value, str) and value else format_value(value)
