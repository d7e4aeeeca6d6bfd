"""Comparing settings over seeds."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from gymdeck.engine.analysis.groups import UNREADABLE, Group, Member, as_reason, group_runs
from gymdeck.engine.analysis.history import (
    History,
    Milestone,
    Returns,
    final_score,
    read_history,
    when_reached,
    when_solved,
)
from gymdeck.engine.analysis.statistics import IQM, MEAN, estimate, median_to_target
from gymdeck.engine.archive import DamagedError
from gymdeck.engine.runs.folder import Run

# One seed in five that fails is likely enough to be missing from fewer seeds than this.
_FEW_SEEDS = 10


class Result(NamedTuple):
    """All that a comparison takes from one run that counts."""

    member: Member
    score: float
    history: History
    milestone: Milestone | None


class Summary(Struct):
    """One setting's row. Intervals are 95% intervals over seeds, and None for a single seed."""

    label: str
    seeds: int
    mean_return: float | None
    mean_low: float | None
    mean_high: float | None
    iqm_return: float | None
    iqm_low: float | None
    iqm_high: float | None
    # Which returns all of these figures are made of.
    returns: Returns
    target: float | None
    # The seeds that reached the target, and the medians over all seeds of what that took.
    reached: int
    steps_to_target: float | None
    episodes_to_target: float | None
    seconds_to_target: float | None
    env: str
    settings: dict[str, str]
    # The score of each run that counts, and those among them that have not finished.
    scores: dict[str, float]
    unfinished: list[str]
    # The runs that do not count, each with the reason.
    left_out: dict[str, str]


class Comparison(NamedTuple):
    summaries: list[Summary]
    # For each summary, the runs that count.
    counted: list[list[Result]]
    returns: Returns

    def notes(self) -> list[str]:
        """What a reader has to know about the figures."""
        notes = [
            f"Left out: {name} ({reason})." for summary in self.summaries for name, reason in summary.left_out.items()
        ]
        if self.returns == "training":
            notes.append("Returns are those of the last training episodes, exploration included, not of evaluations.")
        if few := [summary.seeds for summary in self.summaries if 1 < summary.seeds < _FEW_SEEDS]:
            notes.append(
                f"Intervals cannot allow for an outcome that no seed had: if one seed in five fails, {min(few)} seeds "
                f"show no failure {0.8 ** min(few):.0%} of the time."
            )
        return notes


def compare_runs(
    runs: Iterable[Run],
    *,
    unfinished: bool = False,
    returns: Returns | None = None,
    target: float | None = None,
) -> Comparison:
    """Summarise each distinct setting among `runs`.

    Only finished runs count. With `unfinished`, so do others that have not failed, and their labels say so.
    `returns` is by default "evaluation", unless a finished run was not evaluated. `target` replaces the runs' own.
    A damaged run is left out with the reason. If its setting is unknown, it is in a last row without figures.
    """
    groups, unreadable = group_runs(runs)
    returns = returns or _common_returns([member for group in groups for member in group.members], unfinished)
    rows = [_summarise(group, unfinished, returns, target) for group in groups]
    if unreadable:
        rows.append((_summary(Group("unreadable", {}, []), [], unreadable, returns, None), []))
    return Comparison([summary for summary, _ in rows], [counted for _, counted in rows], returns)


def _common_returns(members: list[Member], unfinished: bool) -> Returns:
    """A finished run that should have evaluations counts as having them, so its damage cannot affect the others."""
    finished = [member for member in members if member.status.state == "finished"]
    if finished or not unfinished:
        return "evaluation" if all(each.config.eval.every or _has_evaluation(each) for each in finished) else "training"
    return "evaluation" if any(map(_has_evaluation, members)) else "training"


def _has_evaluation(member: Member) -> bool:
    try:
        return final_score(member.run, "evaluation") is not None
    except UNREADABLE:
        return False


def _summarise(group: Group, unfinished: bool, returns: Returns, target: float | None) -> tuple[Summary, list[Result]]:
    by_seed: dict[int, Result] = {}
    left_out: dict[str, str] = {}
    for member in sorted(group.members, key=lambda each: (each.config.run.seed, each.status.state != "finished")):
        name, state, seed = member.run.name, member.status.state, member.config.run.seed
        try:
            if state == "failed" or not (state == "finished" or unfinished):
                left_out[name] = state
            elif seed in by_seed:
                left_out[name] = f"same seed as {by_seed[seed].member.run.name}"
            elif result := _read(member, returns, target):
                by_seed[seed] = result
            else:
                left_out[name] = f"no {returns} return"
        except UNREADABLE as error:
            left_out[name] = as_reason(error)
    counted = list(by_seed.values())
    target = group.members[0].config.eval.target if target is None else target
    return _summary(group, counted, left_out, returns, target), counted


def _read(member: Member, returns: Returns, target: float | None) -> Result | None:
    run, status, config = member
    score, history, solved = final_score(run, returns), read_history(run, returns), when_solved(run)
    # A finished run's last evaluation is of its last step, or else is the one that solved it.
    if returns == "evaluation" and config.eval.every and status.state == "finished":
        last = history.env_steps.max(initial=0)
        if last < status.env_steps and not (solved and config.run.stop_when_solved):
            name = run.table_file("evaluations").name
            raise DamagedError(f"{name} ends at step {last:,.0f} of {status.env_steps:,}.")
    if score is None or (status.state == "finished" and not len(history.returns)):
        return None
    return Result(member, float(score), history, solved if target is None else when_reached(history, target))


def _summary(
    group: Group, counted: list[Result], left_out: dict[str, str], returns: Returns, target: float | None
) -> Summary:
    scores = {result.member.run.name: result.score for result in counted}
    partial = [result.member.run.name for result in counted if result.member.status.state != "finished"]
    milestones = [result.milestone for result in counted]
    mean, iqm = estimate(list(scores.values()), MEAN), estimate(list(scores.values()), IQM)
    return Summary(
        label=group.label + (f" ({len(partial)} unfinished)" if partial else ""),
        seeds=len(counted),
        mean_return=mean.value,
        mean_low=mean.low,
        mean_high=mean.high,
        iqm_return=iqm.value,
        iqm_low=iqm.low,
        iqm_high=iqm.high,
        returns=returns,
        target=target,
        reached=sum(each is not None for each in milestones),
        steps_to_target=median_to_target([each.env_steps if each else None for each in milestones]),
        episodes_to_target=median_to_target([each.episodes if each else None for each in milestones]),
        seconds_to_target=median_to_target([each.seconds if each else None for each in milestones]),
        env=next((member.status.env for member in group.members if member.status.env), ""),
        settings=group.settings,
        scores=scores,
        unfinished=partial,
        left_out=left_out,
    )
