"""Turning a class or function that a Python session holds into a reference that hosts can load.

One that a module defines is named by that module. Any other, such as a notebook's, is written with all that it uses to
a file, which a run then freezes like any code. Only such code is ever pickled.
"""

import base64
import copy
import functools
import hashlib
import io
import re
import sys
import zlib
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from gymdeck.engine.errors import InputError, describe
from gymdeck.engine.files import write_whole
from gymdeck.engine.host.frozen import is_local
from gymdeck.engine.host.spaces import is_a

MOST_BYTES = 100_000_000
_FOLDER, _FILE = ".notebooks", "notebook.py"
_LOADER = """\
\"""{name} as a Python session defined it, with all that it uses, from cloudpickle.\"""

import base64
import sys
import zlib

if sys.version_info[:2] != {version}:
    raise RuntimeError("code from a notebook needs the Python that defined it, {version[0]}.{version[1]}")

import cloudpickle

sys.path += {paths!r}
_code, _registered = cloudpickle.loads(zlib.decompress(base64.b64decode({payload!r})))
if _registered:
    import gymnasium

    gymnasium.registry.update(_registered)
{name} = _code
"""


class _Pickler(cloudpickle.Pickler):
    """Leaves out what differs from one kernel to the next, so that the same cells give the same file."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType) and not Path(value.co_filename).is_file():
            return self.dispatch_table[CodeType](value.replace(co_filename=f"/notebook/{value.co_qualname}"))
        if not isinstance(value, type) and is_a(value, "Space") and vars(value).get("_np_random") is not None:
            # Hosts seed it for each episode.
            value = copy.copy(value)
            value._np_random = None
            return value.__reduce_ex__(self.proto)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            reduced[2][0].pop("__slotnames__", None)  # Copying an instance leaves this in its class.
            # cloudpickle gives each class a random id, by which a process recognises it.
            parts = [
                None if isinstance(each, str) and re.fullmatch(r"[0-9a-f]{32}", each) else each for each in reduced[1]
            ]
            return (reduced[0], tuple(parts), *reduced[2:])
        return reduced


def is_from_notebook(reference: str) -> bool:
    return Path(reference.rpartition(":")[0]).match(f"{_FOLDER}/*/{_FILE}")


def reference_to(code: Any, home: Path) -> str:
    """What `--env` or a baseline takes. Text stays as it is, unless this session has registered it as an id."""
    if isinstance(code, str):
        if code not in _registered_here():
            return code
        return _written(functools.partial(sys.modules["gymnasium"].make, code), code, home)
    if is_a(code, "Env") or not callable(code):
        raise InputError(
            f"Give a class or a function, not an instance of {type(code).__name__}, because several copies are needed. "
            "`lambda: MyEnv(...)` will do."
        )
    module, name = sys.modules.get(getattr(code, "__module__", "")), getattr(code, "__name__", "")
    if module and module.__name__ != "__main__" and getattr(module, name, None) is code:
        file = getattr(module, "__file__", None) or ""
        if file.endswith(".py"):
            return f"{file if is_local(file) else module.__name__}:{name}"
    return _written(code, name or getattr(getattr(code, "func", None), "__name__", ""), home)


def _registered_here() -> dict[str, Any]:
    """Gymnasium's specs whose environments this session's own code has registered."""
    specs = {}
    for name, spec in getattr(sys.modules.get("gymnasium"), "registry", {}).items():
        module, _, attribute = spec.entry_point.partition(":") if isinstance(spec.entry_point, str) else ("", "", "")
        owner = sys.modules.get(module or getattr(spec.entry_point, "__module__", ""))
        if owner and (owner.__name__ == "__main__" or is_local(getattr(owner, "__file__", None) or "")):
            specs[name] = copy.copy(spec)
            specs[name].entry_point = getattr(owner, attribute, spec.entry_point)
    return specs


def _written(code: Any, name: str, home: Path) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", name) if name not in ("", "<lambda>") else "function"
    pickled = _pickled((code, {}), name)
    if used := {key: spec for key, spec in _registered_here().items() if key.encode() in pickled}:
        pickled = _pickled((code, used), name)
    if len(pickled) > MOST_BYTES:
        raise InputError(f"{name} holds over {MOST_BYTES // 10**6} MB. Let it read its data from a file instead.")
    paths = [str(path) for path in map(Path, sys.path) if path.is_dir() and is_local(f"{path.absolute()}/")]
    payload = base64.b64encode(zlib.compress(pickled, 1))
    text = _LOADER.format(name=name, version=sys.version_info[:2], paths=paths, payload=payload).encode()
    file = home / _FOLDER / hashlib.sha256(text).hexdigest()[:12] / _FILE
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_whole(file, text)
    return f"{file}:{name}"


def _pickled(value: Any, name: str) -> bytes:
    try:
        _Pickler(file := io.BytesIO()).dump(value)
    except Exception as error:
        raise InputError(
            f"{name} uses something that cannot be sent to another process ({describe(error)}). "
            "Let it open such files and connections itself."
        ) from None
    return file.getvalue()
