"""Sorting runs into groups that differ only by seed, and were scored on the same task."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from gymdeck.engine.analysis.members import Member
from gymdeck.engine.evaluation.task import ENTRY, Task
from gymdeck.engine.runs.identity import plain_value


@dataclass(eq=False)
class Group:
    members: list[Member]
    # What its scores are on, as `task_settings` gives it. Empty if none of its members counts.
    scored_on: dict[str, str]
    # Which policy a saved evaluation played.
    checkpoint: str = ""
    label: str = ""
    # The part of its label that a sweep's name leaves open, and the ending that no label of the user's replaces.
    within_sweep: str = ""
    ending: str = ""
    # Every setting in which it differs from another group, and the keys of those that its label names.
    differing: dict[str, str] = field(default_factory=dict)
    named: list[str] = field(default_factory=list)

    @property
    def first(self) -> Member:
        return self.members[0]

    @property
    def is_baseline(self) -> bool:
        return bool(self.members) and self.first.config.is_baseline

    @property
    def env(self) -> str:
        """The one that its scores are on."""
        return self.scored_on.get("env.id", "")

    @property
    def names(self) -> set[str]:
        """What users may call it: by its label, its runs or their sweeps."""
        names = (name for each in self.members for name in (each.run.name, each.status.sweep))
        return set(filter(None, (self.label, self.label + self.ending, self.within_sweep, *names)))

    @property
    def counted(self) -> list[Member]:
        return [member for member in self.members if not member.reason]


def group_members(members: list[Member]) -> list[Group]:
    """In the order of their first runs. Within each, runs are in the order of their seeds, and a seed counts once."""
    alike = defaultdict(list)
    for member in members:
        alike[member.run.name if member.config.is_baseline else frozenset(member.settings.items())].append(member)
    disputed = disputed_files([member.task for member in members if member.task])
    groups: list[Group] = []
    for same in alike.values():
        parts: dict[object, Group] = {}
        for member in sorted(same, key=lambda each: not each.task):
            scored_on = task_settings(member.task, disputed) if member.task else {}
            checkpoint = member.result.checkpoint if member.result and member.record else ""
            key = (frozenset(scored_on.items()), checkpoint) if member.task else next(iter(parts), None)
            parts.setdefault(key, Group([], scored_on, checkpoint)).members.append(member)
        groups += parts.values()
    for group in groups:
        group.members.sort(key=lambda each: (each.config.run.seed, each.status.state != "finished"))
        by_seed: dict[int, Member] = {}
        for member in group.counted:
            if (earlier := by_seed.setdefault(member.config.run.seed, member)) is not member:
                member.reason = f"same seed as {earlier.run.name}"
        _keep_same_episodes(group)
    return groups


def _keep_same_episodes(group: Group) -> None:
    """Those that most of its runs played, and among equals the more."""
    played = [(each, (len(each.result.returns), each.result.seed)) for each in group.counted if each.result]
    counts = Counter(episodes for _, episodes in played)
    for member, episodes in played:
        if episodes != (usual := max(counts, key=lambda each: (counts[each], each))):
            member.reason = "it played {:,} episodes from seed {}, and not {:,} from seed {}".format(*episodes, *usual)


def disputed_files(tasks: list[Task]) -> set[tuple[str, str]]:
    """Each environment with each of its files of which the tasks have different versions."""
    versions, theirs = defaultdict(set), set()
    for task in tasks:
        for path, digest in task.files.items():
            versions[task.env, path].add(digest)
            if path == ENTRY or not task.has_rule:
                theirs.add((task.env, path))
    return {key for key in theirs if len(versions[key]) > 1}


def task_settings(task: Task, disputed: set[tuple[str, str]]) -> dict[str, str]:
    """As text by key. Equal for two tasks if the same seeds give the same episodes."""
    texts = {"env.id": task.env, **{f"env.kwargs.{name}": plain_value(value) for name, value in task.kwargs.items()}}
    texts |= {"env.max_episode_steps": str(task.max_episode_steps), **task.protocol}
    if digests := sorted(digest for path, digest in task.files.items() if (task.env, path) in disputed):
        texts["env.code"] = hashlib.sha256("".join(digests).encode()).hexdigest()[:8]
    return texts
