"""The user's code over a run's life: freezing it, telling of edits, and taking them with --latest-code."""

import shutil
import sys
from pathlib import Path

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Frozen, Version, digest_of, read_frozen, variable_marks
from gymdeck.engine.envs.originals import check_originals, differs, edited_files, names
from gymdeck.engine.envs.probe import probe, staged, traits_of
from gymdeck.engine.envs.python import program
from gymdeck.engine.errors import InputError
from gymdeck.engine.host.sources import meaning_of
from gymdeck.engine.processes import user_variables
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.tasks.catalog import is_built_in


def freeze(run: Run, config: Config) -> None:
    if source := staged(config):
        shutil.copytree(source, run.code)


def code_versions(config: Config, code: Path | None) -> list[Version]:
    """The code that a run trained on, or with no `code`, that a new run would."""
    code = code or staged(config)
    if frozen := code and read_frozen(code):
        return frozen.versions
    marks = {
        f"{part}.code": digest_of({str(copy): meaning_of(str(copy)) or "missing"})
        for part, (_, copy) in _single_files(config, code).items()
    }
    return [Version(0, marks)]


def code_to_play(run: Run, latest: bool) -> tuple[Path, list[str]]:
    """The folder of code for `eval`, `video` or `watch`, and what the user should know about it."""
    config = run.config()
    if not latest:
        code, notices = run.code, code_notices(run, config)
    else:
        code, notices = latest_code(run, config) or run.code, []
    if (race := (status := run.status()).race) and not (race.chosen or status.live):
        notices.append(
            f"The race of recipes is not over. This is the policy of its first entrant, {race.entrants[0].name}."
        )
    if status.live and traits_of(config, code).exclusive == "machine":
        raise InputError(f"Only one copy of this environment can exist, and {run.name} has it. Stop the run first.")
    return code, notices


def code_notices(run: Run, config: Config) -> list[str]:
    """How the user's files, variables and Python differ from the run's. Raises InputError if it cannot go on."""
    notices = []
    if frozen := check_code(run, config):
        edited, folder = edited_files(frozen, run.code), frozen.folder
        then = frozen.versions[-1].marks
        if changed := [name for name, mark in _marks_now(frozen).items() if name[0] == "$" and then.get(name) != mark]:
            notices.append(f"The run's code reads {', '.join(changed)}, which had another value when it last trained.")
    else:
        files = _single_files(config, run.code).values()
        edited, folder = [file for file, copy in files if copy.is_file() and differs(file, copy)], str(Path.cwd())
    if edited:
        notices.append(
            f"{names(edited, folder)} changed since the run began. "
            "The run uses its own copies; --latest-code takes the edits."
        )
    if (python := program(config.env.python)) != (config.env.python or sys.executable):
        notices.append(f"{config.env.python} is missing, so the environment runs in {python}.")
    return notices


def check_code(run: Run, config: Config) -> Frozen | None:
    """The run's record, if it has one. Raises InputError if the run cannot go on with its code."""
    if frozen := read_frozen(run.code):
        check_originals(frozen, run.code)
    # Runs from version 0.1.0 have no record, and no env.processes.
    elif config.env.processes and (
        _single_files(config, run.code) or not is_built_in(config.env.id, config.env.python)
    ):
        raise InputError(f"{run.code} is gone. Restore it, or take your files as they are now with --latest-code.")
    return frozen


def replace_code(run: Run, source: Path) -> None:
    """Take what `latest_code` gave, for a run whose lock the caller holds. The earlier copies stay beside it."""
    config = run.config()
    frozen = read_frozen(source)
    assert frozen
    try:
        frozen.versions = code_versions(config, run.code)
    except DamagedError:
        frozen.versions = [Version(0, dict.fromkeys(frozen.marks(), "unknown"))]
    # Numbered from 2, even for a run that had single files: a folder 1 with no record means a damaged one.
    store = str(1 + max((int(each.name) for each in run.code.glob("[0-9]*") if each.name.isdecimal()), default=1))
    shutil.copytree(source / frozen.store, run.code / store)
    frozen.store = store
    frozen.write(run.code)


def note_version(run: Run, step: int) -> bool:
    """Record the code that trains from this step on. Returns whether the environment differs from before it."""
    if not (frozen := read_frozen(run.code)):
        return False
    versions, marks = [each for each in frozen.versions if each.step < step], _marks_now(frozen)
    earlier = versions[-1].marks if versions else None
    if marks != earlier:
        versions.append(Version(step, marks))
    if versions != frozen.versions:
        frozen.versions = versions
        frozen.write(run.code)
    return earlier is not None and any(earlier.get(key) != mark for key, mark in marks.items() if key != "agent.code")


def has_new_version(run: Run) -> bool:
    """Whether the run's next steps would train on other code or variables than its last ones."""
    frozen = read_frozen(run.code)
    return bool(frozen and frozen.versions and frozen.versions[-1].marks != _marks_now(frozen))


def _marks_now(frozen: Frozen) -> dict[str, str]:
    looked_up = [name for code in frozen.parts.values() for name in code.variables]
    return frozen.marks() | {f"${name}": mark for name, mark in variable_marks(looked_up, user_variables()).items()}


def latest_code(run: Run, config: Config) -> Path | None:
    """A folder of the user's files as they are now, if the run has any. They have to fit what it has learned."""
    try:
        frozen = read_frozen(run.code)
    except DamagedError:
        frozen = None
    folder = Path(frozen.folder) if frozen and Path(frozen.folder).is_dir() else None
    source = staged(config, folder, keeps_normalisers=frozen.keeps_normalisers if frozen else not config.env.processes)
    if source and not is_built_in(config.env.id, config.env.python):
        _check_fit(run, config, source, frozen)
    return source


def _check_fit(run: Run, config: Config, source: Path, frozen: Frozen | None) -> None:
    from gymdeck.engine.runs.policies import load_policy

    try:
        before = frozen.facts.env_spec(config) if frozen and frozen.facts else load_policy(run).spec.env_spec
    except InputError:
        return  # It has learned nothing yet.
    after = probe(config, source)
    if (before.observations, before.actions) != (after.observations, after.actions):
        raise InputError(f"The edited environment has other observations or actions than {run.name} has learned on.")
    if config.env.count > 1 and traits_of(config, source).exclusive == "machine":
        raise InputError(f"Only one copy of the edited environment can exist now, and {run.name} has several.")


def _single_files(config: Config, code: Path | None) -> dict[str, tuple[str, Path]]:
    """For a run without a record: the original and the copy of its environment's file and its agent's."""
    references = {"env": split_reference(config.env.id), "agent": split_reference(config.agent.name)}
    return {part: (each[0], code / Path(each[0]).name) for part, each in references.items() if each and code}
