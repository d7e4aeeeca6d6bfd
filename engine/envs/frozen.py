"""A run's record of the user's code and data, in `code/frozen.json`, beside the copies in `code/NUMBER/`."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.envs.hosts import Facts
from gymdeck.engine.files import write_whole

RECORD = "frozen.json"


class File(Struct):
    # "code" and "data" are read from their copies. A "native" file may be read by a library or program that
    # gymdeck cannot redirect, and an "uncopied" one is large or private: those two must stay as they were.
    kind: Literal["code", "data", "native", "uncopied"]
    sha256: str
    size: int
    modified: int


class Code(Struct):
    """The user's files behind an environment or an agent."""

    # The dotted name of the file in `file.py:Name`.
    entry: str
    # Folders to import from, before Python's own and after them.
    first_paths: list[str]
    last_paths: list[str]
    modules: dict[str, str]
    files: dict[str, File]
    # For each folder that it lists: the endings of the files that it read there.
    listings: dict[str, list[str]]
    # Environment variables that it looks up, each with a mark of its value.
    variables: dict[str, str]
    digest: str
    # Files that it writes, and files that it tried to read and did not find.
    outputs: list[str] = []
    absent: list[str] = []

    def joined(self, other: Code) -> Code:
        """With what the same environment uses under other arguments."""
        digest = self.digest if other.digest == self.digest else digest_of({"/1": self.digest, "/2": other.digest})
        tables = {name: getattr(other, name) | getattr(self, name) for name in ("modules", "files", "variables")}
        listings = {
            folder: sorted({*self.listings.get(folder, ()), *other.listings.get(folder, ())})
            for folder in self.listings | other.listings
        }
        lists = {name: sorted({*getattr(self, name), *getattr(other, name)}) for name in ("outputs", "absent")}
        return replace(self, digest=digest, listings=listings, **tables, **lists)


class Traits(Struct):
    """How an environment behaved in its trial."""

    step_seconds: float
    # The part of that in which it used the processor.
    busy_seconds: float
    # Of all its calls, resets too.
    slowest_seconds: float = 0.0
    # What two copies cannot both use, with the evidence.
    exclusive: Literal["nothing", "process", "machine"] = "nothing"
    evidence: str = ""
    # Whether a seed and the actions decide an episode, given the same earlier ones; and whether those matter.
    repeatable: bool = True
    history: bool = False
    # The attributes that outlast a reset.
    carried: list[str] = []
    # Whether a checkpoint holds all of its history.
    restorable: bool = True
    # Whether it draws from `random` or `np.random`.
    draws: bool = False
    # Whether it has no time limit, and an episode was seen to end only after the usual one.
    long_episodes: bool = False
    # Where it keeps its action masks, if it has any, and why they cannot be used, if they cannot.
    masks: str = ""
    mask_problem: str = ""
    # The same for Gymnasium's goal interface.
    goals: bool = False
    goal_problem: str = ""

    def joined(self, other: Traits) -> Traits:
        """With the care that the same environment needs under other arguments."""
        apart = self if self.exclusive != "nothing" else other
        return replace(
            self,
            exclusive=apart.exclusive,
            evidence=apart.evidence,
            slowest_seconds=max(self.slowest_seconds, other.slowest_seconds),
            history=self.history or other.history,
            draws=self.draws or other.draws,
        )


class Version(Struct):
    """The code that training ran from a step on, as `Frozen.marks` gives it."""

    step: int
    marks: dict[str, str]


class Frozen(Struct):
    # Where the user's command ran.
    folder: str
    frozen_at: float
    # The folder of the copies, within the run's `code`. Runs without one have single files there.
    store: str = "1"
    env: Code | None = None
    facts: Facts | None = None
    traits: Traits | None = None
    agent: Code | None = None
    keeps_normalisers: bool = False
    versions: list[Version] = []

    @property
    def parts(self) -> dict[str, Code]:
        return {name: code for name, code in (("env", self.env), ("agent", self.agent)) if code}

    @property
    def files(self) -> dict[str, File]:
        return {path: file for code in self.parts.values() for path, file in code.files.items()}

    def marks(self) -> dict[str, str]:
        """What tells this code from other code, as labels show it."""
        marks = {f"{name}.code": code.digest for name, code in self.parts.items()}
        return marks | {f"${name}": mark for code in self.parts.values() for name, mark in code.variables.items()}

    def file_options(self, code: Code, folder: Path) -> dict[str, Any]:
        """The arguments of a host's `FrozenFiles`. `folder` holds this record."""
        watched = {path: file for path, file in code.files.items() if file.kind == "uncopied"}
        return {
            "store": str(folder / self.store),
            "modules": code.modules,
            # As they are now: `check_originals` has compared their content.
            "watched": {path: signature(path) for path in watched},
            "outputs": code.outputs,
            "absent": code.absent,
            "frozen_at": self.frozen_at,
            "data": [path for path, file in code.files.items() if file.kind == "data"],
        }

    def write(self, folder: Path) -> None:
        write_whole(folder / RECORD, msgspec.json.format(msgspec.json.encode(self), indent=1))


def read_frozen(folder: Path) -> Frozen | None:
    """None for a run with none of the user's code, and for one that keeps single files without a record."""
    try:
        return msgspec.json.decode((folder / RECORD).read_bytes(), type=Frozen)
    except FileNotFoundError:
        if not (folder / "1").is_dir():
            return None
    except msgspec.DecodeError:
        pass
    raise DamagedError(f"{folder / RECORD} is missing or damaged. --latest-code takes your files as they are now.")


def signature(path: str) -> tuple[int, int]:
    """The size and the time of modification, or zeros if there is no such file."""
    try:
        stat = Path(path).stat()
    except OSError:
        return 0, 0
    return stat.st_size, stat.st_mtime_ns


def digest_of(meanings: Mapping[str, str], version: str = "") -> str:
    """Of files by their paths, of which only the parts that tell them apart count."""
    root = os.path.commonpath([str(Path(path).parent) for path in meanings] or ["/"])
    lines = sorted(f"{Path(path).relative_to(root)} {meaning}" for path, meaning in meanings.items())
    return hashlib.sha256(os.fsencode("\n".join([*lines, version]))).hexdigest()[:8]


def variable_marks(names: Iterable[str], variables: Mapping[str, str]) -> dict[str, str]:
    """Two bytes of a hash tell values apart, and are too few to give one away."""
    return {
        name: hashlib.sha256(os.fsencode(variables[name])).hexdigest()[:4] if name in variables else "unset"
        for name in names
    }


def listed_files(folder: str, endings: Iterable[str]) -> list[str]:
    endings = tuple(endings)
    return sorted(str(file) for file in Path(folder).glob("[!.]*") if file.suffix in endings and file.is_file())
