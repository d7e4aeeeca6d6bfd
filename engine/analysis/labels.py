"""Naming each group by what sets it apart, or as the user wishes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gymdeck.engine.analysis.groups import Group
from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.schema import keys_where, split_argument
from gymdeck.engine.errors import InputError

_LEADING = ("env.id", "agent.name")
_RECIPE = keys_where(lambda setting: setting.role == "recipe")
# Beside its settings, a run's identity holds the user's own agent and the changes made while it trained.
_OWN = ("agent.code", "changes")
# Without these, a key is still clear. eval.action_repeat or safety.policy would not be.
_PREFIXES = ("env.kwargs.", "env.", "agent.", "run.")
_MOST_RECIPE_SETTINGS = 3


def label_groups(groups: Sequence[Group], *, says_task: bool) -> None:
    """With `says_task`, a label also names what its group was scored on, where groups differ in that."""
    learners = [group for group in groups if not group.is_baseline]
    everything = [group.first.settings for group in learners]
    differing, names = _differing(everything), _short_names(everything)
    hidden = _choose_keys(learners)
    short = _short_keys(key for group in groups for key in (*group.named, *group.scored_on))
    for group, more in zip(learners, hidden, strict=True):
        settings = group.first.settings
        env, agent = (names[settings[key]] for key in _LEADING)
        group.differing = {key: settings[key] for key in differing if key in settings}
        parts = [
            names[settings[key]] if key in _LEADING else f"{short[key]}={settings.get(key, 'default')}"
            for key in group.named
            if key != "changes" or key in settings
        ]
        group.within_sweep = " ".join(parts) + f" (+{more} more)" * bool(more)
        if len(learners) < len(groups) and "agent.name" not in group.named:
            parts.insert(0, agent)
        group.label = " ".join(parts) or (agent if len(groups) > 1 or says_task else f"{agent} on {env}")
        group.label += f" (+{more} more)" if more else ""
    scored = [group for group in groups if group.scored_on] if says_task else []
    for group in groups:
        group.label = group.label or group.first.run.name
        if group in scored:
            group.ending = _scored_on(group, scored, short)


def rename(groups: Sequence[Group], wishes: Mapping[str, str] | Sequence[str]) -> None:
    """Each wish is for a label, a run or a sweep: by that key, or as the text `KEY=LABEL`.

    Where a sweep has several groups, its new name goes before each of their labels.
    """
    known = {name for group in groups for name in group.names}
    pairs = wishes.items() if isinstance(wishes, Mapping) else (_split(text, known) for text in wishes)
    for named, label in [(_called(groups, key), label) for key, label in pairs]:
        for group in named:
            group.label = " ".join(
                (label if len(named) == 1 else f"{label}, {group.within_sweep or group.label}").split()
            )
    counts = Counter(group.label + group.ending for group in groups)
    if wishes and (twice := [label for label, count in counts.items() if count > 1]):
        raise InputError(f"Two rows would have the label {twice[0]!r}.")


def find_reference(groups: Sequence[Group], key: str) -> Group:
    """The group that `--against` names."""
    group, *more = _called(groups, key)
    if more:
        raise InputError(f"{key} has {1 + len(more)} rows. Name one by its label, such as {group.label!r}.")
    if not group.counted:
        raise InputError(f"{key} has no score to set the others against: {group.first.reason}.")
    if len(groups) > 1 and not any(each.env == group.env for each in groups if each is not group):
        raise InputError(f"No other row was scored on {group.env}, as {key} was.")
    return group


def _called(groups: Sequence[Group], key: str) -> list[Group]:
    found = [group for group in groups if key == group.label] or [group for group in groups if key in group.names]
    if not found:
        labels = ", ".join(repr(group.label) for group in groups[:8])
        raise InputError(f"{key!r} is no run, sweep or label of this comparison. Its labels are {labels}.")
    return found


def _split(text: str, known: Iterable[str]) -> tuple[str, str]:
    """Keys can hold an equals sign too, so the longest that fits is the one."""
    key = max((each for each in known if text.startswith(f"{each}=")), key=len, default=text.rpartition("=")[0])
    if not (key and text[len(key) + 1 :].strip()):
        raise InputError(f"Expected NAME=LABEL, not {text!r}.")
    return key, text[len(key) + 1 :]


def _choose_keys(groups: Sequence[Group]) -> list[int]:
    """Set the keys that each label names, and return how many more differ from the groups that are most like it.

    Every difference in the task or the budget on one environment is named. Each agent and environment brings its own
    recipe, so those settings count only where they vary within one, and of many, only enough to tell groups apart.
    """
    tasks, envs = defaultdict(list), defaultdict(list)
    for settings in (everything := [group.first.settings for group in groups]):
        envs[settings["env.id"]].append(settings)
        tasks[settings["env.id"], settings["agent.name"]].append(settings)
    leading = [key for key in _differing(everything) if key in _LEADING]
    terms = {env: [key for key in _differing(alike) if key not in (*_RECIPE, *_OWN)] for env, alike in envs.items()}
    chosen = {}
    for (env, agent), alike in tasks.items():
        within = _differing(alike)
        recipe, own = [key for key in within if key in _RECIPE], [key for key in within if key in _OWN]
        kept = recipe if len(recipe) <= _MOST_RECIPE_SETTINGS else _telling(alike, terms[env] + own, recipe)
        chosen[env, agent] = [*leading, *terms[env], *kept, *own], len(recipe) - len(kept)
    hidden = []
    for group, settings in zip(groups, everything, strict=True):
        group.named, more = chosen[settings["env.id"], settings["agent.name"]]
        hidden.append(more)
    return hidden


def _telling(alike: Sequence[dict[str, str]], named: list[str], candidates: list[str]) -> list[str]:
    """Those of the candidates that tell more groups apart than the keys before them do."""

    def distinct(keys: list[str]) -> int:
        return len({tuple(map(settings.get, named + keys)) for settings in alike})

    kept: list[str] = []
    for key in candidates:
        kept += [key] * (distinct([*kept, key]) > distinct(kept))
    return kept


def _scored_on(group: Group, groups: Sequence[Group], short: Mapping[str, str]) -> str:
    """Leaves out what the label says already."""
    own = group.scored_on
    keys = _differing([each.scored_on for each in groups if each.env == group.env])
    if several := len({each.env for each in groups}) > 1:
        keys += [key for key in own if split_argument(key)[1] and key not in keys]
    parts = [group.env] * several + [f"{short[key]}={own.get(key, 'default')}" for key in keys]
    if group.checkpoint and len({each.checkpoint for each in groups} - {""}) > 1:
        parts.append(f"checkpoint={group.checkpoint}")
    parts = [part for part in parts if f" {part} " not in f" {group.label} "]
    return f" (scored on {' '.join(parts)})" if parts else ""


def _short_names(everything: Sequence[dict[str, str]]) -> dict[str, str]:
    """Environments and agents without their folders, unless those alone tell them apart."""
    names = {settings[key] for settings in everything for key in _LEADING}
    short = {name: Path(name).name if split_reference(name) else name for name in names}
    return short if len(set(short.values())) == len(names) else {name: name for name in names}


def _short_keys(keys: Iterable[str]) -> dict[str, str]:
    short = {
        key: key if key.endswith(".code") else key.removeprefix(next(filter(key.startswith, _PREFIXES), ""))
        for key in keys
    }
    counts = Counter(short.values())
    return {key: name if counts[name] == 1 else key for key, name in short.items()}


def _differing(everything: Sequence[dict[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for settings in everything for key in settings)
    return [key for key in keys if len({settings.get(key) for settings in everything}) > 1]
