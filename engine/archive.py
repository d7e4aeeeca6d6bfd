"""Nested dictionaries of arrays and plain values, as .npz files that hold no pickles.

An array is a member named by its keys, joined by "/". All else is in the member tree.json. The zip
format's CRC-32 guards each member.
"""

import errno
import io
import json
import lzma
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gymdeck.engine.errors import InputError, RunError, describe
from gymdeck.engine.files import replacing
from gymdeck.engine.migrations import from_format_1

FORMAT = 2
Tree = dict[str, Any]
# zipfile reports a flipped bit in a header as any of these, or as an OSError with one of those numbers.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, KeyError, ValueError, EOFError, RuntimeError)
_DAMAGE_NUMBERS = (None, errno.EINVAL, errno.ENOENT, errno.ENOTDIR)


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
    """The whole tree, or only the named top-level branches.

    A file that the system will not read just now, say for want of permission, is a RunError but not damage.
    """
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
            tree = {key: fetch(value) for key, value in index["tree"].items() if not branches or key in branches}
            if index["format"] == 1:
                from_format_1(tree)
            return tree
    except (OSError, *_DAMAGE) as error:
        cause = error.__context__ if isinstance(error, zipfile.BadZipFile) else error
        if isinstance(cause, OSError) and cause.errno not in _DAMAGE_NUMBERS:
            raise RunError(f"Cannot read {path}: {cause.strerror}.") from None
        if isinstance(error, FileNotFoundError):
            raise DamagedError(f"{path.name} is missing.") from None
        raise DamagedError(f"{path.name} is damaged ({describe(error)}).") from None
