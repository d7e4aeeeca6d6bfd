"""What a reader has to know about the figures of a comparison."""

from gymdeck.engine.analysis.compare import Comparison
from gymdeck.engine.analysis.groups import disputed_files
from gymdeck.engine.analysis.metrics import RETURN
from gymdeck.engine.config.schema import split_argument
from gymdeck.engine.evaluation.task import ENTRY

# One seed in five that fails is likely enough to be missing from fewer seeds than this.
_FEW_SEEDS = 10
_MANY_DIFFERENCES = 8


def method(comparison: Comparison) -> str:
    """How the figures were made, in a sentence for a caption."""
    groups = [group for group in comparison.groups if group.counted]
    counts = sorted({len(each.result.returns) for group in groups for each in group.counted if each.result}) or [0]
    episodes = f"{counts[0]:,}{f' to {counts[-1]:,}' * (len(counts) > 1)} episodes"
    if comparison.on is None:
        source = "each run's last evaluation" if comparison.returns == "evaluation" else "the last training episodes"
        return (
            f"Means over seeds of {source}{f', and over {episodes} for baselines' * any(counts)}, with 95% intervals."
        )
    # Labels name whatever is not the same for all.
    tasks = [group.scored_on for group in groups] or [{}]
    shared = {key: value for key, value in tasks[0].items() if all(task.get(key) == value for task in tasks)}
    arguments = [f"{name}={value}" for key, value in shared.items() if (name := split_argument(key)[1])]
    task = shared.get("env.id", "each environment").rpartition(":")[2]
    task += f" with {', '.join(arguments)}" * bool(arguments)
    checkpoints = {group.checkpoint for group in groups} - {""}
    policy = f", playing checkpoint {min(checkpoints)}" if len(checkpoints) == 1 and checkpoints != {"best"} else ""
    return f"Means over seeds and {episodes} of {task}{policy}, with 95% intervals."


def left_out(comparison: Comparison) -> list[str]:
    return [f"Left out: {name} ({why})." for summary in comparison.summaries for name, why in summary.left_out.items()]


def caveats(comparison: Comparison) -> list[str]:
    """Those that belong with the figures wherever they go."""
    summaries, notes = comparison.summaries, []
    if comparison.returns == "training" and comparison.on is None:
        notes.append("Returns are those of the last training episodes, exploration included, not of evaluations.")
    for key in comparison.keys:
        for summary in summaries:
            if 0 < (count := len(summary.measure(key).scores)) < summary.seeds:
                notes.append(f"Only {count} of the {summary.seeds} seeds of {summary.label} report {key}.")
    members = [member for group in comparison.groups for member in group.counted]
    for key, metric in comparison.asked.items():
        if any(member.has_gaps(metric) for member in members):
            notes.append(f"Some episodes report no {key}, and its means are over the others.")
    if varied := _varied_arguments(comparison):
        notes.append(f"The rows were scored on different tasks: they differ in {', '.join(varied)}.")
    if disputed := disputed_files([member.task for member in members if member.task]):
        files = sorted({path for _, path in disputed} - {ENTRY}) or [ENTRY]
        notes.append(f"The rows were scored on different versions of {', '.join(files[:3])}.")
    differences = [each for summary in summaries if (each := summary.measure(RETURN).difference)]
    if any(each.one_policy and each.low is not None for each in differences):
        notes.append("A difference from a single seed holds for that one policy. Another seed may train a worse one.")
    if len(differences) * len(comparison.keys) >= _MANY_DIFFERENCES:
        notes.append("Among this many differences, one may seem clear by chance: up to one in twenty does.")
    return notes


def _varied_arguments(comparison: Comparison) -> list[str]:
    """Whatever differs between the tasks on one environment, apart from its files."""
    groups = [group for group in comparison.groups if group.counted]
    keys = {
        key: None
        for group in groups
        for key, value in group.scored_on.items()
        if key != "env.code" and any(each.scored_on.get(key) != value for each in groups if each.env == group.env)
    }
    return [split_argument(key)[1] or key for key in keys]


def advice(comparison: Comparison) -> list[str]:
    """The caveats, and what to do about them."""
    summaries, notes = comparison.summaries, caveats(comparison)
    if any(each.difference and each.difference.low is None for each in summaries) and comparison.on is None:
        notes.append("To test single runs against each other, use `gymdeck eval --save NAME` and `--on NAME`.")
    tasks = {frozenset(each.scored_on.items()) for each in summaries if each.seeds}
    if len(tasks) > 1 and any(each.baseline for each in summaries):
        option = "--set …" if _varied_arguments(comparison) else "--latest-code"
        if len({each.scored_on.get("env.id") for each in summaries if each.seeds}) > 1:
            option = "--env …"
        notes.append(
            f"A baseline is subtracted only on its own task. `gymdeck eval {option} --save` scores all on one."
        )
    if few := [summary.seeds for summary in summaries if 1 < summary.seeds < _FEW_SEEDS]:
        notes.append(
            f"Intervals cannot allow for an outcome that no seed had: if one seed in five fails, {min(few)} seeds "
            f"show no failure {0.8 ** min(few):.0%} of the time."
        )
    return notes
