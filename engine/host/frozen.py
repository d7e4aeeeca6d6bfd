"""Making the user's imports and reads reach a run's own copies of their files.

A store mirrors absolute paths: the copy of /home/me/shop/env.py is STORE/home/me/shop/env.py. The code still runs in
the user's folder, under its own `__file__`, so what it writes lands where it would under their own script.
"""

from __future__ import annotations

import builtins
import functools
import hashlib
import importlib.util
import io
import os
import pathlib
import re
import shutil
import sys
import time
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType
from typing import Any, Sequence

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.children import run_first_in_children

LARGEST_COPY = 20_000_000
SECRET = re.compile(r"secret|passw|credential|api.?key|(^|[\W_])(token|key|pem)$", re.IGNORECASE)
_GYMDECK = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_INSTALLED = tuple(
    os.path.join(folder, "")
    for folder in (
        *(
            "/proc",
            "/sys",
            "/dev",
            "/etc",
            "/run/user",
            "/run/secrets",
            "/usr/lib",
            "/usr/share",
            "/usr/local/lib",
            "/usr/local/share",
        ),
        *("/var/cache", "/System", "/Library"),
        *(os.path.join(prefix, part) for prefix in {sys.prefix, sys.base_prefix} for part in ("lib", "share", "bin")),
        os.path.dirname(os.__file__),
        _GYMDECK,
    )
)
_WRITING = os.O_WRONLY | os.O_RDWR
_open, _stat = io.open, os.stat


def is_local(path: str) -> bool:
    """Whether a file is the user's own, and not part of Python, an installed package or the system."""
    return path.startswith("/") and not (path.startswith(_INSTALLED) or re.search(r"/(site|dist)-packages/", path))


def is_secret(path: str) -> bool:
    """Such files are never copied, because people share run folders."""
    name = os.path.basename(path)
    return name.startswith(".") or name.endswith(".env") or any(map(SECRET.search, (name, name.partition(".")[0])))


def output_mark(store: str, path: str) -> str:
    """An empty file, which exists once a host of the run has written to `path`."""
    return f"{store}-outputs{path}"


def changed_since(path: str, moment: float) -> bool:
    return moment < _stat(path).st_mtime <= time.time()


def fingerprint(path: str) -> str:
    now = _stat(path)
    return _fingerprint(path, now.st_size, now.st_mtime_ns, now.st_ctime_ns)


@functools.lru_cache(maxsize=1 << 18)
def _fingerprint(path: str, *version: int) -> str:
    digest = hashlib.sha256()
    with _open(path, "rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Always from the source: cached bytecode misses an edit made within the same second."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class FrozenFiles:
    """With no `store`, as in a trial, this only notes what is imported, read, written and listed.

    `modules` are files, or a namespace package's folder, by module name. `watched` has the size and time of
    modification of files that have no copy. `data` are the files whose existence, size and time are those of
    their copies. `outputs` are files that it writes,
    and `absent` those that it did not find. `frozen_at` is when the copies were made. `copies` are those of a run
    that kept single files and has no store.
    """

    def __init__(
        self,
        store: str = "",
        modules: dict[str, str] | None = None,
        watched: dict[str, Sequence[int]] | None = None,
        frozen_at: float = 0.0,
        data: Sequence[str] = (),
        outputs: Sequence[str] = (),
        absent: Sequence[str] = (),
        copies: dict[str, str] | None = None,
    ) -> None:
        self._store, self._watched, self._frozen_at = store, watched or {}, frozen_at
        self._data, self._copies = set(data), copies or {}
        self.modules = dict(modules or {})
        self.read: set[str] = set()
        self.written, self._absent = set(outputs), set(absent)
        self.listed: set[str] = set()
        self.databases: set[str] = set()
        self._from_copy: set[str] = set()
        self.starts_programs = False
        self._busy = False

    def install(self) -> FrozenFiles:
        self.install_imports()
        sys.addaudithook(self._audit)
        run_first_in_children(self.install)
        if self._store:
            builtins.open = io.open = self._open
            # Python 3.10's pathlib holds on to the original.
            pathlib.Path.open = lambda path, *more, **options: self._open(path, *more, **options)  # type: ignore[method-assign,assignment]
        if self._data:
            os.stat = self._stat
            for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                abilities.add(os.stat)
        return self

    def install_imports(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if self._store and name in self.modules:
            return self.spec(name, self.modules[name])
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in finders if hasattr(each, "find_spec"))
        found = next(filter(None, specs), None)
        if not (found and (places := [found.origin] if found.has_location else found.submodule_search_locations)):
            return found
        file = os.path.abspath(next(iter(places)) or "")
        if not (self._is_theirs(file) and os.path.exists(file)):
            return found
        self.modules[name] = file
        return self.spec(name, file) if found.has_location else found

    def invalidate_caches(self) -> None:
        pass

    def source_of(self, file: str) -> str:
        return self._copy_of(file) if self._store else self._copies.get(file, file)

    def spec(self, name: str, file: str) -> ModuleSpec:
        """For a module that takes the code of `file`'s copy."""
        if not file.endswith((".py", ".pyc", ".so")):
            namespace = ModuleSpec(name, None, is_package=True)
            namespace.submodule_search_locations = [file]
            return namespace
        source = self.source_of(file)
        if not file.endswith(".py"):
            spec = importlib.util.spec_from_file_location(name, source)
        else:
            folder = os.path.dirname(shown := file if os.path.isdir(os.path.dirname(file)) else source)
            inside = [folder] if file.endswith("/__init__.py") else None
            spec = importlib.util.spec_from_file_location(
                name, shown, loader=_Loader(name, source), submodule_search_locations=inside
            )
        assert spec
        return spec

    def _is_theirs(self, path: str) -> bool:
        return is_local(path) and not (self._store and path.startswith((self._store + "/", self._store + "-")))

    def _local_path(self, file: Any) -> str | None:
        if self._busy or not isinstance(file, (str, bytes, os.PathLike)):
            return None
        path = os.path.abspath(os.fsdecode(file))
        return path if self._is_theirs(path) and "/__pycache__/" not in path else None

    def _copy_of(self, path: str) -> str:
        """A file that the trial did not meet is copied when it is first used, if it is still as it was then."""
        copy = self._store + path
        if os.path.isfile(copy):
            return copy
        if path in self._watched or "/." in path or is_secret(path) or not os.path.isfile(path):
            return path
        if changed_since(path, self._frozen_at) or _stat(path).st_size > LARGEST_COPY:
            # It may be another program's way of talking to the environment, which a copy would cut off.
            if path not in self.read:
                print(f"{path} is read as it is now: the run has no copy of it.", file=sys.stderr)
            self.read.add(path)
            return path
        self._busy = True
        try:
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            os.replace(shutil.copyfile(path, f"{copy}.{os.getpid()}.partial"), copy)
        except OSError:
            return path  # The run's folder may be read-only, or someone else's.
        finally:
            self._busy = False
        return copy

    def _open(self, file: Any, mode: str = "r", *more: Any, **options: Any) -> Any:
        if not (path := self._local_path(file)):
            return _open(file, mode, *more, **options)
        if "w" in mode and self._is_stale(path):
            file = f"{self._store}-diverted{path}"
            print(f"{path} has changed since the run read it, so this write goes to {file}.", file=sys.stderr)
            os.makedirs(os.path.dirname(file), exist_ok=True)
        elif not set(mode) & set("wax+") and not self._is_output(path) and (copy := self._copy_of(path)) != path:
            self._from_copy.add(path)
            file = copy
        return _open(file, mode, *more, **options)

    def _is_output(self, path: str) -> bool:
        return path in self.written or os.path.exists(output_mark(self._store, path))

    def _is_stale(self, path: str) -> bool:
        """Whether this process read a copy of the file, and the original holds something else by now."""
        if path not in self._from_copy or path in self.written:
            return False
        self._busy = True
        try:
            return os.path.isfile(path) and fingerprint(path) != fingerprint(self._store + path)
        finally:
            self._busy = False

    def _note_write(self, path: str) -> None:
        """A file that turns out to be written is no input: from now on every host of the run reads the original."""
        recorded = path in self._absent or path in self._watched or os.path.exists(self._store + path)
        if self._store and recorded and path not in self.written:
            with suppress(OSError):
                os.makedirs(os.path.dirname(mark := output_mark(self._store, path)), exist_ok=True)
                _open(mark, "w").close()
        self.written.add(path)

    def _stat(self, path: Any, **options: Any) -> os.stat_result:
        if (local := self._local_path(path)) in self._data and local and not self._is_output(local):
            return _stat(self._store + local)
        return _stat(path, **options)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (path := self._local_path(arguments[0])):
            if arguments[2] & _WRITING:
                self._note_write(path)
            elif not self._store:
                self.read.add(path)
            elif path in self._watched and path not in self.written:
                now = _stat(path)
                if [now.st_size, now.st_mtime_ns] != list(self._watched[path]):
                    raise RunError(f"{path} has changed, and the run has no copy of it")
        elif event == "os.rename" and (path := self._local_path(arguments[1])):
            if self._is_stale(path):
                raise RunError(f"{path} has changed since the run read it, and would be replaced with older content")
            self._note_write(path)
        elif event == "sqlite3.connect" and (path := self._local_path(arguments[0])):
            self.databases.add(path)
        elif event in ("subprocess.Popen", "os.system", "os.posix_spawn"):
            self.starts_programs = True
        elif event in ("os.listdir", "os.scandir") and not self._store:
            with suppress(TypeError):
                importing = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
                if not importing and (path := self._local_path(arguments[0] or ".")):
                    self.listed.add(path)
