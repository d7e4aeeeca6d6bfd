"""Loading what `file.py:name` refers to."""

import hashlib
import importlib.util
import symtable
import sys
from pathlib import Path
from typing import Any

from gymdeck.engine.errors import InputError, suggest


def check_reference(file: str, name: str) -> None:
    """What can be told without running the file, which may import TensorFlow."""
    path = Path(file)
    if not path.is_file():
        raise InputError(f"The file {file} does not exist.")
    try:
        source = importlib.util.decode_source(path.read_bytes())
        names = symtable.symtable(source, path.name, "exec").get_identifiers()
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path.name} is not valid Python: {error}.") from None
    if name not in names and "import *" not in source:
        raise InputError(f"{path.name} defines no {name}.{suggest(name, names)}")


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
