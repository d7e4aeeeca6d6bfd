"""Loading the agent that `file.py:name` refers to, from the run's copies."""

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


def load_reference(file: str, name: str, code: Path | None = None) -> Any:
    """Import a user's file as the run's folder of `code` has it, and take `name` from it."""
    from gymdeck.engine.envs.frozen import read_frozen
    from gymdeck.engine.envs.originals import check_originals
    from gymdeck.engine.host.frozen import FrozenFiles
    from gymdeck.engine.host.load import import_file, import_privately

    path, frozen = Path(file), code and read_frozen(code)
    if code and frozen and (agent := frozen.agent):
        check_originals(frozen, code)
        sys.path += agent.last_paths
        files = FrozenFiles(**frozen.file_options(agent, code))
        files.install_imports()
        module = import_file(file, agent.entry, files) if "." in agent.entry else import_privately(file, files)
    else:
        source = code / path.name if code and (code / path.name).is_file() else path
        if not source.is_file():
            raise InputError(f"The file {file} does not exist.")
        sys.path.append(str(path.parent))
        module = import_privately(file, FrozenFiles(copies={file: str(source)}))
    if name not in vars(module):
        raise InputError(f"{path.name} defines no {name}.{suggest(name, vars(module))}")
    return vars(module)[name]
