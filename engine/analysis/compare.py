"""Comparing settings over seeds, and with baselines."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from gymdeck.engine.analysis.groups import Group, group_members
from gymdeck.engine.analysis.history import Milestone, Returns
from gymdeck.engine.analysis.labels import find_reference, label_groups, rename
from gymdeck.engine.analysis.members import Member, read_members
from gymdeck.engine.analysis.metrics import RETURN, find_metric
from gymdeck.engine.analysis.samples import Difference, Sample, difference
from gymdeck.engine.analysis.statistics import IQM, median_to_target
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run


class Measure(Struct):
    """A group's figures in one metric."""

    mean: float | None
    low: float | None
    high: float | None
    # The score of each run that counts and has the metric.
    scores: dict[str, float]
    # None for the group that the others are set against.
    difference: Difference | None


class Summary(Struct):
    """One setting's row. Intervals are 95% intervals, and None for a single seed."""

    label: str
    baseline: bool
    seeds: int
    mean_return: float | None
    mean_low: float | None
    mean_high: float | None
    iqm_return: float | None
    iqm_low: float | None
    iqm_high: float | None
    difference: Difference | None
    # Those that were asked for beside the return.
    metrics: dict[str, Measure]
    # Which returns the curves are made of, and the scores too unless they are `on` a saved evaluation.
    returns: Returns
    on: str | None
    target: float | None
    # The seeds that reached the target, and the medians over all seeds of what that took.
    reached: int
    steps_to_target: float | None
    episodes_to_target: float | None
    seconds_to_target: float | None
    env: str
    settings: dict[str, str]
    scored_on: dict[str, str]
    # The score of each run that counts, and those among them that have not finished.
    scores: dict[str, float]
    unfinished: list[str]
    # The runs that do not count, each with the reason.
    left_out: dict[str, str]

    def measure(self, key: str) -> Measure:
        if key != RETURN:
            return self.metrics[key]
        return Measure(self.mean_return, self.mean_low, self.mean_high, self.scores, self.difference)


class Comparison(NamedTuple):
    summaries: list[Summary]
    # One for each summary.
    groups: list[Group]
    returns: Returns
    on: str | None
    # The metric that each key stands for. These are the keys that the user gave, or else the return.
    asked: dict[str, str]

    @property
    def keys(self) -> list[str]:
        """Those that the summaries have figures for."""
        return list(dict.fromkeys((RETURN, *self.asked)))


def compare_runs(
    runs: Iterable[Run],
    *,
    unfinished: bool = False,
    returns: Returns | None = None,
    target: float | None = None,
    on: str | None = None,
    metrics: Sequence[str] = (),
    against: str | None = None,
    labels: Mapping[str, str] | Sequence[str] = (),
) -> Comparison:
    """Summarise each distinct setting among `runs`. The options are those of `gymdeck compare`.

    Only finished runs count. With `unfinished`, so do others that have not failed, and their labels say so.
    `returns` is by default "evaluation", unless a finished run was not evaluated. `target` replaces the runs' own.
    A damaged run is left out with the reason. If its setting is unknown, it is in a last row without figures.
    """
    if target is not None and not math.isfinite(target):
        raise InputError("--target must be a finite number.")
    members, unreadable, returns = read_members(runs, returns, on, unfinished)
    groups = group_members(members)
    label_groups(groups, says_task=on is not None or any(group.is_baseline for group in groups))
    reference = None if against is None else find_reference(groups, against)
    rename(groups, labels)
    for group in groups:
        group.label += group.ending
        if partial := _unfinished(group):
            group.label += f" ({len(partial)} unfinished)"
    known = dict.fromkeys(metric for group in groups for member in group.counted for metric in member.metrics)
    asked = {key: find_metric(key, known) for key in metrics or [RETURN]}
    groups += [Group([], {}, label="unreadable")] * bool(unreadable)
    comparison = Comparison([], groups, returns, on, asked)
    samples = {
        group: {key: _sample(group, metric) for key, metric in {RETURN: RETURN, **asked}.items()} for group in groups
    }
    for group in groups:
        other = _reference(group, groups, samples, reference)
        measures = {
            key: _measure(group, asked.get(key, key), sample, other, samples[other][key] if other else None)
            for key, sample in samples[group].items()
        }
        comparison.summaries.append(_summary(comparison, group, samples[group][RETURN], measures, target))
    if unreadable:
        comparison.summaries[-1].left_out = unreadable
    return comparison


def _scores(group: Group, metric: str) -> dict[str, float]:
    return {member.run.name: score for member in group.counted if (score := member.score(metric)) is not None}


def _sample(group: Group, metric: str) -> Sample:
    scores = _scores(group, metric)
    members = [member for member in group.counted if member.run.name in scores]
    episodes = [member.episodes[metric] for member in members if member.result]
    played = {_episodes_of(member) for member in members}
    key = None if None in played else (group.scored_on, played)
    is_rate = any(metric in member.flags for member in members)
    return Sample(list(scores.values()), group.is_baseline, key, episodes, is_rate)


def _episodes_of(member: Member) -> object:
    """What decides the episodes of its score, beside the task. None if no other run has those."""
    config, record = member.config, member.record
    if member.result:
        return member.result.seed, len(member.result.returns)
    if not record or record.returns == "training" or (member.solved and config.run.stop_when_solved):
        return None
    return config.run.seed, config.eval.seed, config.eval.episodes, member.settings.get("env.code")


def _reference(
    group: Group, groups: Sequence[Group], samples: Mapping[Group, Mapping[str, Sample]], chosen: Group | None
) -> Group | None:
    """Among the groups on its environment: the chosen one, the best baseline on its task, or the first that trained."""
    rivals = [each for each in groups if each.counted and each.env == group.env]
    baselines = [each for each in rivals if each.is_baseline and each.scored_on == group.scored_on]
    first = next((each for each in rivals if not each.is_baseline), None)
    best = max(baselines, key=lambda each: samples[each][RETURN].scores[0], default=first)
    reference = chosen if chosen in rivals else best
    return None if reference is group else reference


def _measure(group: Group, metric: str, sample: Sample, other: Group | None, theirs: Sample | None) -> Measure:
    found = None
    if other and theirs:
        found = difference(sample, theirs, other.label, ranks=metric == RETURN and _is_same_task(group, other))
    return Measure(*sample.estimate(), _scores(group, metric), found)


def _is_same_task(group: Group, other: Group) -> bool:
    """Without a baseline or a saved evaluation, only their settings tell whether their code differs."""
    trained = [each.first.settings.get("env.code") for each in (group, other) if not each.counted[0].result]
    return group.scored_on == other.scored_on and len(set(trained)) < 2


def _unfinished(group: Group) -> list[str]:
    return [member.run.name for member in group.counted if member.status.state != "finished"]


def _milestone(member: Member, target: float | None) -> Milestone | None:
    if not member.record:
        return None
    return member.solved if target is None else member.record.history().when_reached(target)


def _summary(
    comparison: Comparison, group: Group, sample: Sample, measures: dict[str, Measure], target: float | None
) -> Summary:
    milestones = [_milestone(member, target) for member in group.counted]
    if group.is_baseline or not group.members:
        target = None
    elif target is None:
        target = group.first.config.eval.target
    own, iqm = measures[RETURN], sample.estimate(IQM)
    return Summary(
        label=group.label,
        baseline=group.is_baseline,
        seeds=len(group.counted),
        mean_return=own.mean,
        mean_low=own.low,
        mean_high=own.high,
        iqm_return=iqm.value,
        iqm_low=iqm.low,
        iqm_high=iqm.high,
        difference=own.difference,
        metrics={key: measure for key, measure in measures.items() if key != RETURN},
        returns=comparison.returns,
        on=comparison.on,
        target=target,
        reached=sum(each is not None for each in milestones),
        steps_to_target=median_to_target([each.env_steps if each else None for each in milestones]),
        episodes_to_target=median_to_target([each.episodes if each else None for each in milestones]),
        seconds_to_target=median_to_target([each.seconds if each else None for each in milestones]),
        env=next((member.status.env for member in group.members if member.status.env), ""),
        settings=group.differing,
        scored_on=group.scored_on,
        scores=own.scores,
        unfinished=_unfinished(group),
        left_out={member.run.name: member.reason for member in group.members if member.reason},
    )
