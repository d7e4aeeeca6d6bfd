"""Reading what a comparison needs of each run, or finding why it cannot count."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from gymdeck.engine.analysis.history import Milestone, Record, Returns
from gymdeck.engine.analysis.metrics import RETURN, by_episode, flag_metrics
from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.notebook import is_from_notebook
from gymdeck.engine.errors import InputError, RunError, describe, suggest
from gymdeck.engine.evaluation.results import Evaluation, read_result, result_file, saved_names
from gymdeck.engine.evaluation.task import Task, task_of
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.identity import identity
from gymdeck.engine.runs.resuming import check_unedited
from gymdeck.engine.runs.status import Status

# What reading a damaged run raises.
_UNREADABLE = (InputError, RunError, OSError)


@dataclass
class Member:
    run: Run
    status: Status
    config: Config
    settings: dict[str, str]
    # Why it does not count, if it does not.
    reason: str = ""
    # Its curves, or for a baseline its own score.
    record: Record | None = None
    own: Evaluation | None = None
    solved: Milestone | None = None
    # What those were scored on.
    own_task: Task | None = None
    # The episodes that give its scores, if its table does not, with each metric's values.
    result: Evaluation | None = None
    episodes: dict[str, np.ndarray] = field(default_factory=dict)
    # The metrics that are rates of flags, on the environments that it played.
    flags: set[str] = field(default_factory=set)

    @cached_property
    def evaluations(self) -> Record:
        return Record(self.run, self.config, "evaluation")

    @property
    def task(self) -> Task | None:
        """What its scores are on."""
        return None if self.reason else self.result.task if self.result else self.own_task

    @property
    def metrics(self) -> list[str]:
        return list(self.episodes or (self.record.metrics if self.record else ()))

    def has_gaps(self, metric: str) -> bool:
        return metric in self.episodes and not np.isfinite(self.episodes[metric]).all()

    def score(self, metric: str) -> float | None:
        if not self.result:
            return self.record.final(metric) if self.record else None
        values = self.episodes.get(metric, np.zeros(0))
        return float(values[finite].mean()) if (finite := np.isfinite(values)).any() else None


def read_members(
    runs: Iterable[Run], returns: Returns | None, on: str | None, unfinished: bool
) -> tuple[list[Member], dict[str, str], Returns]:
    """The members, the reason for each run whose settings cannot be read, and which returns the curves are of."""
    members, unreadable = [], {}
    for run in runs:
        try:
            members.append(_member(run))
        except _UNREADABLE as error:
            unreadable[run.name] = _as_reason(error)
    if on is not None:
        _check_saved(members, on)
    learners = [member for member in members if not member.config.is_baseline]
    returns = returns or _common_returns(learners, unfinished)
    for member in members:
        state = member.status.state
        try:
            if state == "failed" or not (state == "finished" or unfinished):
                member.reason = state
            else:
                _read(member, returns, on, with_files=len(learners) < len(members))
        except _UNREADABLE as error:
            member.reason = _as_reason(error)
    _fill_in_flags([member for member in members if not member.reason])
    return members, unreadable, returns


def _member(run: Run) -> Member:
    config, status = run.config(), run.status()
    if not (config.env.id and config.agent.name):
        raise InputError(f"{run.config_file.name} names no environment or no agent.")
    check_unedited(run, config)
    settings = identity(config, run.code)
    if is_from_notebook(config.env.id):  # Its folder is named by a digest, which env.code shows already.
        settings["env.id"] = Path(config.env.id).name
    return Member(run, status, config, settings)


def _check_saved(members: list[Member], on: str) -> None:
    if members and not any(result_file(member.run, on).exists() for member in members):
        hint = suggest(on, {name for member in members for name in saved_names(member.run)})
        raise InputError(f"None of these runs has an evaluation saved as {on}.{hint} `gymdeck eval --save` stores one.")


def _common_returns(members: list[Member], unfinished: bool) -> Returns:
    """A finished run that should have evaluations counts as having them, so its damage cannot affect the others."""
    finished = [member for member in members if member.status.state == "finished"]
    if finished or not (unfinished and members):
        return "evaluation" if all(each.config.eval.every or _has_evaluation(each) for each in finished) else "training"
    return "evaluation" if any(map(_has_evaluation, members)) else "training"


def _has_evaluation(member: Member) -> bool:
    try:
        return member.evaluations.final() is not None
    except _UNREADABLE:
        return False


def _read(member: Member, returns: Returns, on: str | None, *, with_files: bool) -> None:
    run, config = member.run, member.config
    if config.is_baseline:
        if not (own := read_result(run.baseline_file)):
            raise DamagedError(f"{run.baseline_file.name} is missing.")
        member.own, member.own_task, member.result = own, own.task, own
    else:
        member.record = _record(member, returns)
        member.solved = member.record.when_solved()
        played = config.for_evaluation() if returns == "evaluation" else config
        limit = (returns == "evaluation" and config.eval.max_episode_steps) or config.env.max_episode_steps
        member.own_task = task_of(played, limit, run.code if with_files else None, now=False)
    if on is not None:
        member.result = read_result(result_file(run, on))
        if not member.result:
            member.reason = f"no evaluation saved as {on}"
        elif member.result.run_steps != member.status.env_steps:
            member.reason = f"it has trained on since {on} was saved"
    elif member.record:
        lacks_curve = member.status.state == "finished" and not len(member.record.history().values)
        member.reason = f"no {returns} return" if lacks_curve or member.record.final() is None else ""
    if member.result:
        member.episodes = by_episode(member.result)


def _record(member: Member, returns: Returns) -> Record:
    config, status = member.config, member.status
    record = member.evaluations if returns == "evaluation" else Record(member.run, config, returns)
    # A finished run's last evaluation is of its last step, or else is the one that solved it.
    if returns == "evaluation" and config.eval.every and status.state == "finished":
        last = record.history().env_steps.max(initial=0)
        if last < status.env_steps and not (record.when_solved() and config.run.stop_when_solved):
            name = member.run.table_file("evaluations").name
            raise DamagedError(f"{name} ends at step {last:,.0f} of {status.env_steps:,}.")
    return record


def _fill_in_flags(members: list[Member]) -> None:
    """A flag that one policy raises on an environment, and another never mentions, is false for the other."""
    flags = defaultdict(set)
    for member in members:
        flags[member.status.env].update(member.status.flags)
        if member.result:
            flags[member.result.task.env].update(flag_metrics(member.result))
    for member in members:
        member.flags = flags[member.status.env] | flags[member.task.env if member.task else ""]
        if member.record:
            member.record.fill_in(flags[member.status.env], member.status.info_from)
        for metric in flags[member.result.task.env] - member.episodes.keys() if member.result else ():
            member.episodes[metric] = np.zeros_like(member.episodes[RETURN])


def _as_reason(error: BaseException) -> str:
    return describe(error).removesuffix(".")
