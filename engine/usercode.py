"""Loading what `file.py:name` refers to."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

from gymdeck.engine.errors import InputError, suggest


def load_reference(file: str, name: str, copies: Path | None = None) -> Any:
    """Import a user's file, or its copy in `copies` if the original is gone, and take `name` from it."""
    path = Path(file)
    if not path.is_file() and copies and (copies / path.name).is_file():
        path = copies / path.name
    if not path.is_file():
        raise InputError(f"The file {file} does not exist.")
    # A name of its own, because users call their files env.py, gym.py or random.py.
    module_name = f"user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if module_name not in sys.modules:
        spec = importlib.util.spec_from_file_location(module_name, path)
        assert spec and spec.loader
        sys.path.append(str(path.parent))
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[module_name]
            raise
    names = vars(sys.modules[module_name])
    if name not in names:
        raise InputError(f"{path.name} defines no {name}.{suggest(name, names)}")
    return names[name]
