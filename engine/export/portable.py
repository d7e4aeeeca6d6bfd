"""Writing a policy in a format that plays without gymdeck. TensorFlow does its part in another process."""

import json
import re
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.export.destination import check_output
from gymdeck.engine.helper_process import Ended, HelperProcess
from gymdeck.engine.host.specs import ActionPart, Choice, Leaf
from gymdeck.engine.policy.policy import Policy, PolicySpec
from gymdeck.engine.policy.store import save_policy
from gymdeck.engine.runs.folder import Run

Format = Literal["onnx", "savedmodel", "tflite"]
SUFFIXES: dict[Format, str] = {"onnx": ".onnx", "savedmodel": ".savedmodel", "tflite": ".tflite"}


def export_policy(run: Run, policy: Policy, file_format: Format, path: Path) -> dict[str, Any]:
    """Write the model and its metadata, whole or not at all, and return the metadata."""
    if policy.spec.network.head == "random":
        raise InputError(f"{run.name} acts at random, so it has no policy to export.")
    _check_destination(file_format, path)
    metadata = describe_policy(policy.spec) | {"env": run.status().env, "run": run.name, "env_steps": policy.env_steps}
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", path.parent) as folder:
        work = Path(folder).absolute()
        save_policy(work / "policy.npz", policy, durable=False)
        (work / "metadata.json").write_text(json.dumps(metadata, indent=1) + "\n")
        _convert(file_format, work)
        if path.is_dir():
            path.rename(work / "earlier")
        (work / "model").replace(path)
        (work / "metadata.json").replace(metadata_path(file_format, path))
    return metadata


def metadata_path(file_format: Format, path: Path) -> Path:
    return path / "metadata.json" if file_format == "savedmodel" else path.with_name(f"{path.name}.json")


def describe_policy(spec: PolicySpec) -> dict[str, Any]:
    """All that a caller has to know beyond the model's own signature."""
    actions, leaves = spec.env_spec.actions, spec.env_spec.observations.leaves
    slots = [spec.inputs.slots] if spec.inputs.slots > 1 else []
    inputs = [
        {
            "name": name,
            "path": [{"one_of": step.index} if isinstance(step, Choice) else step for step in leaf.path],
            "shape": [*slots, *leaf.shape],
            "empty": list(leaf.starts) if any(leaf.starts) else 0,
            **({"characters": leaf.characters} if leaf.characters else {}),
        }
        for name, leaf in zip(_names("observation", leaves), leaves, strict=True)
    ]
    outputs = [
        {"name": name, "path": list(part.path), "shape": list(part.shape), "dtype": part.dtype}
        for name, part in zip(_names("action", actions.parts), actions.parts, strict=True)
    ]
    memory = spec.network.memory
    return {
        "gymdeck": version("gymdeck"),
        "action_repeat": spec.action_repeat,
        "history": spec.history,
        "frame_stack": spec.frame_stack,
        "slots": spec.inputs.slots,
        "takes_stacks": spec.takes_stacks,
        "inputs": inputs,
        "outputs": outputs,
        "action": None if actions.parts[0].path else {key: outputs[0][key] for key in ("shape", "dtype")},
        "mask": {"name": "action_mask", "shape": [sum(actions.counts)]} if actions.masked else None,
        "state": {"name": "state", "output": "next_state", "shape": [memory.state_size]} if memory else None,
    }


def _convert(file_format: Format, folder: Path) -> None:
    with HelperProcess(f"{__package__}.convert", file_format, str(folder)) as converter:
        try:
            converter.receive(bool)
        except RunError as error:
            cause = f"status {error.status}" if isinstance(error, Ended) else str(error)[:400]
            raise RunError(f"Cannot convert to {file_format}: {cause}") from None


def _names(root: str, leaves: Sequence[Leaf | ActionPart]) -> list[str]:
    names = []
    for leaf in leaves:
        steps = (f"option{step.index}" if isinstance(step, Choice) else str(step) for step in leaf.path)
        # TensorFlow lowers the case of names, and takes few characters.
        names.append(re.sub(r"[^a-z0-9]", "_", "_".join([root, *steps]).lower()))
    return names if len(set(names)) == len(names) else [f"{name}_{place}" for place, name in enumerate(names)]


def _check_destination(file_format: Format, path: Path) -> None:
    """Only an earlier export is ever replaced."""
    for other, suffix in SUFFIXES.items():
        if path.suffix.lower() == suffix and other != file_format:
            raise InputError(f"{path} is named like {other}, but the format is {file_format}.")
    if path.name in ("", ".."):
        raise InputError(f"Give the export a name of its own, such as {path / f'policy{SUFFIXES[file_format]}'}.")
    metadata = metadata_path(file_format, path)
    check_output(path)
    check_output(metadata)
    if file_format == "savedmodel":
        own = {"saved_model.pb", "fingerprint.pb", "variables", "assets", "metadata.json"}
        inside = {each.name for each in path.iterdir()} if path.is_dir() else None
        replaceable = inside is not None and (not inside or (inside <= own and _is_metadata(metadata)))
    else:
        replaceable = path.is_file() and (_is_metadata(metadata) or not path.stat().st_size)
    for file, ours in ((path, replaceable), (metadata, _is_metadata(metadata))):
        if file.exists() and not ours:
            raise InputError(f"{file} exists, and is not an earlier {file_format} export. Choose another path.")


def _is_metadata(path: Path) -> bool:
    try:
        stored = json.loads(path.read_bytes())
    except OSError, ValueError:
        return False
    return isinstance(stored, dict) and {"gymdeck", "inputs", "action"} <= stored.keys()
