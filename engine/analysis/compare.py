"""Comparing settings over seeds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from gymdeck.engine.analysis.groups import Group, Member, group_runs
from gymdeck.engine.analysis.history import Returns, final_score, read_history, when_reached, when_solved
from gymdeck.engine.analysis.statistics import FEW_SEEDS, estimate, interquartile_mean, median_to_target
from gymdeck.engine.runs.folder import Run


class Summary(Struct):
    """One setting's row. Intervals are 95% bootstrap intervals over seeds, and None for a single seed."""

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
    counted: list[list[Member]]
    returns: Returns

    def notes(self) -> list[str]:
        """What a reader has to know about the figures."""
        notes = [
            f"Left out: {name} ({reason})." for summary in self.summaries for name, reason in summary.left_out.items()
        ]
        if self.returns == "training":
            notes.append("Returns are those of the last training episodes, exploration included, not of evaluations.")
        if any(1 < summary.seeds < FEW_SEEDS for summary in self.summaries):
            notes.append(f"With fewer than {FEW_SEEDS} seeds, intervals understate the uncertainty.")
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
    `returns` is by default "evaluation", unless a finished run has none. `target` replaces the runs' own.
    """
    groups = group_runs(runs)
    returns = returns or _common_returns([member for group in groups for member in group.members], unfinished)
    rows = [_summarise(group, unfinished, returns, target) for group in groups]
    return Comparison([summary for summary, _ in rows], [counted for _, counted in rows], returns)


def _common_returns(members: list[Member], unfinished: bool) -> Returns:
    evaluated = [(member, final_score(member.run, "evaluation") is not None) for member in members]
    finished = [has for member, has in evaluated if member.status.state == "finished"]
    if finished or not unfinished:
        return "evaluation" if all(finished) else "training"
    return "evaluation" if any(has for _, has in evaluated) else "training"


def _summarise(group: Group, unfinished: bool, returns: Returns, target: float | None) -> tuple[Summary, list[Member]]:
    by_seed: dict[int, Member] = {}
    scores: dict[str, float] = {}
    left_out: dict[str, str] = {}
    for member in sorted(group.members, key=lambda each: (each.config.run.seed, each.status.state != "finished")):
        name, state, seed = member.run.name, member.status.state, member.config.run.seed
        if state == "failed" or not (state == "finished" or unfinished):
            left_out[name] = state
        elif seed in by_seed:
            left_out[name] = f"same seed as {by_seed[seed].run.name}"
        elif (score := final_score(member.run, returns)) is None:
            left_out[name] = f"no {returns} return"
        else:
            by_seed[seed], scores[name] = member, float(score)
    counted = list(by_seed.values())
    partial = [member.run.name for member in counted if member.status.state != "finished"]
    milestones = [
        when_solved(member.run) if target is None else when_reached(read_history(member.run, returns), target)
        for member in counted
    ]
    mean, iqm = estimate(list(scores.values()), np.mean), estimate(list(scores.values()), interquartile_mean)
    summary = Summary(
        label=group.label + (f" ({len(partial)} unfinished)" if partial else ""),
        seeds=len(counted),
        mean_return=mean.value,
        mean_low=mean.low,
        mean_high=mean.high,
        iqm_return=iqm.value,
        iqm_low=iqm.low,
        iqm_high=iqm.high,
        returns=returns,
        target=group.members[0].config.eval.target if target is None else target,
        reached=sum(each is not None for each in milestones),
        steps_to_target=median_to_target([each.env_steps if each else None for each in milestones]),
        episodes_to_target=median_to_target([each.episodes if each else None for each in milestones]),
        seconds_to_target=median_to_target([each.seconds if each else None for each in milestones]),
        env=group.members[0].status.env,
        settings=group.settings,
        scores=scores,
        unfinished=partial,
        left_out=left_out,
    )
    return summary, counted
