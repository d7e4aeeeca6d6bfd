"""Comparing the user's files with a run's copies and fingerprints of them."""

import filecmp
from pathlib import Path

from gymdeck.engine.envs.frozen import File, Frozen, listed_files, signature
from gymdeck.engine.errors import InputError
from gymdeck.engine.host.frozen import fingerprint, output_mark
from gymdeck.engine.host.sources import meaning_of


def check_originals(frozen: Frozen, code: Path) -> None:
    """Refuse to go on if a copy is missing or altered, or if a file that no copy can stand in for has changed."""
    for path, file in frozen.files.items():
        copy = Path(f"{code / frozen.store}{path}")
        if file.kind != "uncopied" and not (copy.is_file() and fingerprint(str(copy)) == file.sha256):
            raise InputError(
                f"The run's copy of {Path(path).name} is missing or was edited ({copy}). "
                "Restore it, or take your own files as they are now with --latest-code."
            )
    files = frozen.files
    changed = [path for path, file in files.items() if file.kind in ("native", "uncopied") and _changed(path, file)]
    for part in frozen.parts.values():
        changed += [path for path in part.absent if Path(path).exists()]
        for folder, endings in part.listings.items():
            known = {path for path in files if str(Path(path).parent) == folder and path.endswith(tuple(endings))}
            # In the working folder, new files are more likely outputs that happen to end alike.
            if Path(folder).is_dir() and folder != frozen.folder and set(listed_files(folder, endings)) != known:
                changed.append(f"the list of files in {folder}")
    if changed := [path for path in changed if not _is_output(frozen, code, path)]:
        raise InputError(
            f"Since the run began, {names(changed, frozen.folder)} changed, and no copy can stand in for that. "
            "Put it back as it was, or take the change with --latest-code."
        )


def edited_files(frozen: Frozen, code: Path) -> list[str]:
    """The originals that no longer mean what their copies do. That includes copies made after the trial."""
    store = code / frozen.store
    copies = (file for file in store.rglob("*") if file.is_file())
    edited = [path for copy in copies if differs(path := f"/{copy.relative_to(store)}", copy)]
    return [path for path in edited if not _is_output(frozen, code, path)]


def differs(original: str, copy: Path) -> bool:
    if not Path(original).is_file() or filecmp.cmp(original, copy, shallow=False):
        return False
    meaning = meaning_of(original) if original.endswith(".py") else None
    return meaning is None or meaning != meaning_of(str(copy))


def names(paths: list[str], folder: str) -> str:
    shown = [path.replace(f"{folder}/", "", 1) for path in sorted(paths)[:3]]
    return ", ".join(shown) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")


def _is_output(frozen: Frozen, code: Path, path: str) -> bool:
    return Path(output_mark(str(code / frozen.store), path)).exists()


def _changed(path: str, file: File) -> bool:
    """A file that is gone cannot mislead: if the environment needs it, it fails."""
    return Path(path).is_file() and signature(path) != (file.size, file.modified) and fingerprint(path) != file.sha256
