"""What makes two runs the same experiment."""

import hashlib
from pathlib import Path

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.schema import KWARGS, check_value, flatten, format_value
from gymdeck.engine.config.settings import Config

# Apart from the seed, these change neither what is learned nor how fast.
_IGNORED = ("run.seed", "about.", "log.", "run.checkpoint_seconds", "run.keep_checkpoints", "run.final_video")


def identity(config: Config, code: Path | None = None) -> dict[str, str]:
    """Everything but the seed that decides a run's results, as text by key.

    That includes the content of the user's files: the copies in `code`, or else the originals.
    """
    # Checking makes 0 and 0.0 one value, as storing a config does.
    values = {key: check_value(key, value) for key, value in flatten(config).items() if not key.startswith(_IGNORED)}
    values |= {KWARGS + name: value for name, value in values.pop("env.kwargs").items()}
    texts = {key: plain_value(value) for key, value in values.items()}
    for key, name in (("env.code", config.env.id), ("agent.code", config.agent.name)):
        if reference := split_reference(name):
            file = code / Path(reference[0]).name if code else Path(reference[0])
            texts[key] = hashlib.sha256(file.read_bytes()).hexdigest()[:8] if file.is_file() else "missing"
    if config.changes:
        texts["changes"] = ",".join(f"{each.key}:{each.value:g}@{each.step}" for each in config.changes)
    return texts


def plain_value(value: object) -> str:
    """A setting's value as people type it."""
    return value if isinstance(value, str) and value else format_value(value)
