"""The work behind a command and its Python function alike, with its progress. Each gives what --json prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from gymdeck.engine.config.request import Request, build_request
from gymdeck.engine.errors import RunError
from gymdeck.engine.evaluation.baseline import create_baseline
from gymdeck.engine.evaluation.evaluate import evaluate
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.open_pool import open_pool
from gymdeck.engine.runs.pool import stop_all
from gymdeck.engine.runs.sweep import store_sweep
from gymdeck.progress import Progress

Settings = Mapping[str, Any] | list[str]


def evaluate_runs(
    home: Home,
    names: Sequence[str],
    env: str | None,
    python: str | None,
    settings: Settings,
    *,
    quiet: bool = False,
    **options: Any,
) -> dict[str, Any] | list[dict[str, Any]]:
    """One object for one run's name, and a list for several or for a sweep. `options` go to `evaluate`."""
    runs, request = home.select(names), build_request(None, settings, env, python=python)
    with Progress(quiet) as progress:
        results, left_out = evaluate(runs, request, report=progress.show, **options)
        for name, reason in left_out.items():
            progress.say(f"Left out {name}: {reason}")
        for notice in (notice for result in results for notice in result.notices):
            progress.say(notice)
    reports = [result.report() for result in results]
    is_one_run = len(names) == len(runs) == 1 and runs[0].status().sweep != names[0]
    return reports[0] if is_one_run else reports


def add_baseline(
    home: Home,
    rule: str,
    env: str | None,
    python: str | None,
    settings: Settings,
    name: str | None,
    *,
    quiet: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """`options` go to `create_baseline`."""
    request = build_request(None, settings, env, python=python)
    with Progress(quiet) as progress:
        result = create_baseline(home, rule, request, name, report=progress.show, **options)
        for notice in result.notices:
            progress.say(notice)
    return result.report()


def run_sweep(
    home: Home,
    request: Request,
    grid: Mapping[str, Sequence[Any]],
    seeds: int | None,
    name: str | None,
    *,
    wait: bool,
    cluster: str | None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Its `runs` are statuses. An interrupt saves and stops them."""
    with open_pool(home, cluster) as pool, Progress(quiet) as progress:
        stored = store_sweep(home, request, grid, seeds, name, progress.show_run)
        try:
            pool.submit(missing := stored.missing())
            progress.say(f"{stored.name}: queued {len(missing)} of {len(stored.runs)} runs.")
            for left_out, reason in stored.left_out.items():
                progress.say(f"Left out {left_out}: {reason}")
            if stored.others:
                progress.say(f"It also has {len(stored.others)} earlier runs, with other settings, seeds or code.")
            statuses = pool.wait(stored.runs, progress.show_runs) if wait else [run.status() for run in stored.runs]
        except KeyboardInterrupt:
            progress.say("Saving and stopping the runs. The same command continues them.")
            stop_all(stored.runs)
            raise
    return {"name": stored.name, "queued": [run.name for run in missing], "left_out": stored.left_out, "runs": statuses}


def check_no_failures(sweep: Mapping[str, Any]) -> None:
    if failed := [status for status in sweep["runs"] if status.state == "failed"]:
        raise RunError(f"{len(failed)} of {len(sweep['runs'])} runs failed. {failed[0].name}: {failed[0].error}")
