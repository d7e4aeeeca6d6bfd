"""Deciding which of the user's files a run depends on, and copying them."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.envs.frozen import Code, File, Frozen, digest_of, listed_files, signature, variable_marks
from gymdeck.engine.errors import InputError
from gymdeck.engine.host import sources
from gymdeck.engine.host.frozen import LARGEST_COPY, SECRET, changed_since, fingerprint, is_local, is_secret
from gymdeck.engine.host.load import module_name
from gymdeck.engine.processes import user_variables

_MOST_COPIED = 100_000_000
MAX_FILES = 100_000
# Python code opens these itself, as a rule, so its reads can be sent to the copies.
_OPENED_BY_PYTHON = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".npy", ".npz", ".pkl", ".gz")
_NATIVE_READERS = {"polars", "duckdb"}
_OUTPUTS = (".log", ".lock", ".pid", ".tmp", ".mp4", ".gif")
# These describe the machine or the login, not the task.
_OF_THE_MACHINE = re.compile(
    r"(SLURM|CUDA|XDG|SDL|MUJOCO|OMP|MKL|PYTHON|LC|SSH|TF)_?.*|.*(HOME|PATH|DISPLAY|TMPDIR)|USER|HOSTNAME|TERM|LANG|PWD"
)


def import_paths(env_id: str, folder: Path) -> tuple[str, list[str], list[str]]:
    """The dotted name of the id's file, and the folders to import from before and after Python's own."""
    if not (reference := split_reference(env_id)):
        return "", [str(folder)], []
    file = Path(reference[0])
    entry, root = module_name(file, folder)
    return entry, list(dict.fromkeys((str(root), str(folder)))), [str(file.parent)]


def env_code(paths: tuple[str, list[str], list[str]], found: Mapping[str, Any], kwargs: Any, began: float) -> Code:
    """From the findings of a trial that `began` then."""
    survey, folder = found["sources"], found["folder"]
    texts = [*survey["texts"], *((f"{folder}/", text) for text in _texts(kwargs))]
    native = found["starts_programs"] or bool(_NATIVE_READERS & set(found["packages"]))

    def is_input(path: str) -> bool:
        """Not one that it, or a program that it started, writes."""
        hidden = "/." in str(Path(path).parent).removeprefix(folder) or not is_local(path)
        return not hidden and path not in found["written"] and Path(path).is_file() and not changed_since(path, began)

    read = [path for path in found["read"] if path not in survey["modules"].values() and is_input(path)]
    endings = {each: {Path(path).suffix for path in read if str(Path(path).parent) == each} for each in found["listed"]}
    listings = {each: sorted(found_there) for each, found_there in endings.items() if found_there - {".py"}}
    read += [path for each, wanted in listings.items() for path in listed_files(each, wanted) if is_input(path)]
    kinds = {
        path: "data" if path.endswith(_OPENED_BY_PYTHON) and not native else "native" for path in _named(texts, folder)
    }
    kinds = {path: kind for path, kind in kinds.items() if is_input(path)} | dict.fromkeys(read, "data")
    kinds |= {path: "native" for path in found["databases"] if is_input(path)}
    for path in survey["meanings"]:
        if changed_since(path, began):
            raise InputError(f"{path} was saved while it was being tried. Repeat the command.")
    code = _code(paths, survey, kinds, listings, found["version"])
    code.outputs = found["written"]
    if not found["starts_programs"]:  # Those may make the files that it waits for.
        missing = (path for path in found["read"] if not (Path(path).exists() or path.endswith(".pyc")))
        code.absent = [path for path in missing if path not in found["written"]]
    return code


def agent_code(reference: str, folder: Path) -> Code:
    """Found without running it, since that takes TensorFlow. Installed packages come before the user's modules."""
    file = Path(reference.rpartition(":")[0])
    entry, root = module_name(file, folder)
    last = list(dict.fromkeys(map(str, (file.parent, root, folder))))
    survey = sources.survey({entry if "." in entry else "user_agent": str(file)}, [*sys.path, *last])
    kinds = {path: "native" for path in _named(survey["texts"], str(folder)) if is_local(path)}
    return _code((entry, [], last), survey, kinds, {}, "")


def copy_files(frozen: Frozen, folder: Path) -> None:
    """Fill the record's store within `folder`."""
    store = folder / frozen.store
    (store / frozen.folder.lstrip("/")).mkdir(parents=True, exist_ok=True)
    for path, file in frozen.files.items():
        if file.kind != "uncopied":
            (copy := store / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)
            if fingerprint(str(copy)) != file.sha256:
                raise InputError(f"{path} was saved while it was being copied. Repeat the command.")


def _code(
    paths: tuple[str, list[str], list[str]],
    survey: Mapping[str, Any],
    kinds: Mapping[str, Any],
    listings: dict[str, list[str]],
    version: str,
) -> Code:
    if len(kinds) > MAX_FILES:
        raise InputError(f"The environment uses over {MAX_FILES:,} data files, too many to keep track of.")
    sources_ = {path: "code" for path in survey["modules"].values() if Path(path).is_file()}
    files, room = {}, _MOST_COPIED
    for path, kind in sorted({**kinds, **sources_}.items(), key=lambda item: (signature(item[0])[0], item[0])):
        size, modified = signature(path)
        if kind != "code":
            kind = "uncopied" if is_secret(path) or size > min(LARGEST_COPY, room) else kind
            room -= size
        files[path] = File(kind, fingerprint(path), size, modified)
    meanings = {path: survey["meanings"].get(path, file.sha256) for path, file in files.items()}
    names = [name for name in survey["variables"] if not (SECRET.search(name) or _OF_THE_MACHINE.fullmatch(name))]
    variables = variable_marks(names, user_variables())
    return Code(*paths, survey["modules"], files, listings, variables, digest_of(meanings, version))


def _named(texts: Any, folder: str) -> Iterator[str]:
    """The files that texts name, from the working folder or from beside the code that holds them."""
    for source, text in texts:
        beside = Path(source.rpartition("/")[0])
        places = [Path(folder, text), beside / text, beside.parent / text]
        if "/" not in text:  # As in Path(__file__).parent / "assets" / "arm.xml".
            places += [each / text for each in beside.glob("[!.]*/")]
        for place in places:
            path = os.path.normpath(place)
            if not path.endswith(_OUTPUTS) and os.path.isfile(path) and signature(path)[0]:  # noqa: PTH113
                yield path
                break


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from [value] if "\0" not in value else []
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
