"""Nested dictionaries of arrays and plain values, as .npz files that hold no pickles.

An array is a member named by its keys, joined by "/". All else is in the member tree.json. The zip
format's CRC-32 guards each member.
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from gymdeck.engine.errors import InputError, RunError, describe
from gymdeck.engine.files import replacing

FORMAT = 1
Tree = dict[str, Any]


class DamagedError(RunError):
    """A stored file is missing, cut short or altered."""


def save_tree(path: Path, tree: Tree, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file, zipfile.ZipFile(file, "w") as archive:

        def store(value: Any, name: str) -> Any:
            if isinstance(value, dict):
                return {key: store(item, f"{name}{key}/") for key, item in value.items()}
            if not isinstance(value, np.ndarray):
                return value.item() if isinstance(value, np.generic) else value
            member = f"{name[:-1]}.npy"
            with archive.open(member, "w", force_zip64=True) as stream:
                np.save(stream, value, allow_pickle=False)
            return {"$array": member}

        archive.writestr("tree.json", json.dumps({"format": FORMAT, "tree": store(tree, "")}))


def load_tree(path: Path, *branches: str) -> Tree:
    """The whole tree, or only the named top-level branches."""
    try:
        with zipfile.ZipFile(path) as archive:

            def fetch(value: Any) -> Any:
                if not isinstance(value, dict):
                    return value
                if "$array" in value:
                    return np.load(io.BytesIO(archive.read(value["$array"])), allow_pickle=False)
                return {key: fetch(item) for key, item in value.items()}

            index = json.loads(archive.read("tree.json"))
            if index["format"] > FORMAT:
                raise InputError(f"{path} has format {index['format']}, from a newer gymdeck. Upgrade to open it.")
            return {key: fetch(value) for key, value in index["tree"].items() if not branches or key in branches}
    # zipfile reports a flipped bit in a header as any of these.
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError) as error:
        raise DamagedError(f"{path.name} is damaged ({describe(error)}).") from None
