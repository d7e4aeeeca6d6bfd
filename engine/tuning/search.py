"""An Optuna study whose trials are ordinary runs. Its journal in the home folder lets it resume."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import optuna
from optuna.trial import FrozenTrial, TrialState

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import SETTINGS, check_value
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.runs import control
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.identity import identity, plain_value
from gymdeck.engine.runs.pool import POLL_SECONDS, Pool, stop_all
from gymdeck.engine.runs.sweep import resolve_for_sweep, store_runs
from gymdeck.engine.tuning.journal import open_journal
from gymdeck.engine.tuning.objective import Objective, running_scores, trial_config
from gymdeck.engine.tuning.space import Space, suggest_values

# Trials drawn at random before the sampler uses results, and those that must complete before any is pruned.
_RANDOM_TRIALS, _UNPRUNED_TRIALS = 6, 3
_SAFE_STAGES = 4
_FAILURES_TO_GIVE_UP = 4
_STATES = {TrialState.COMPLETE: "complete", TrialState.PRUNED: "pruned", TrialState.FAIL: "failed"}


class Outcome(msgspec.Struct):
    number: int
    state: str
    # For a pruned trial, the score as far as it came.
    score: float | None
    values: dict[str, Any]
    run: str | None
    error: str | None


class Plan(NamedTuple):
    """Each recipe is first tried as it is. The search then goes on in the best one's space."""

    # The settings of each. A request that has a preset or an agent is a single recipe, with none.
    recipes: list[dict[str, Any]]
    spaces: list[Space]

    @property
    def openers(self) -> int:
        return len(self.recipes) if any(self.recipes) else 0


class _Going(NamedTuple):
    trial: optuna.Trial
    run: Run
    config: Config


class Search:
    """The caller makes sure that only one process works on a search at a time."""

    def __init__(
        self, pool: Pool, journal: Path, request: Request, plan: Plan, base: Config, objective: Objective
    ) -> None:
        self._objective = objective
        # Those that any trial has raised.
        self.flags: set[str] = set()
        # The trials that finished without the metric.
        self.unscored = 0
        name, space = journal.stem, plan.spaces[0]
        self._pool, self._name, self._request, self._plan = pool, name, request, plan
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._storage = open_journal(journal)
        self._study = optuna.create_study(
            storage=self._storage,
            study_name=name,
            direction="minimize" if objective.minimize else "maximize",
            pruner=optuna.pruners.MedianPruner(_UNPRUNED_TRIALS, _SAFE_STAGES),
            load_if_exists=True,
        )
        # A resumed search must not draw its first trials again.
        seed = (base.run.seed + 1000 * len(self._study.trials)) % 2**32
        self._study.sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
        stored = msgspec.json.encode([base.run.seed, identity(base), space], order="sorted").decode()
        if _completed(self._study.user_attrs.get("plan", stored)) != _completed(stored):
            raise InputError(f"The search {name} began with other settings or code. Give this one another --name.")
        if self._study.trials and Objective(*self._study.user_attrs.get("objective", ())) != objective:
            raise InputError(f"The search {name} began with another objective. Give this one another --name.")
        self._study.set_user_attr("plan", stored)
        self._study.set_user_attr("objective", list(objective))
        self._going: list[_Going] = []

    def outcomes(self) -> list[Outcome]:
        return [_outcome(trial) for trial in self._study.get_trials(deepcopy=False, states=tuple(_STATES))]

    def run(self, trials: int, report: Callable[[Outcome], None]) -> None:
        """Go on until the search has that many trials in all. If interrupted, its runs save and stop."""
        self._report = report
        study_id = self._storage.get_study_id_from_name(self._name)
        try:
            for cut_off in self._study.get_trials(states=(TrialState.RUNNING,)):
                trial_id = self._storage.get_trial_id_from_study_id_trial_number(study_id, cut_off.number)
                self._begin(optuna.Trial(self._study, trial_id))
            while self._going or self._count() < trials:
                awaits_openers = self._going and self._count() == self._plan.openers
                if self._count() < trials and len(self._going) < self._pool.slots() and not awaits_openers:
                    self._begin(self._study.ask())
                    continue
                time.sleep(POLL_SECONDS)
                self._pool.tend()
                self._going = [going for going in self._going if self._goes_on(going)]
        finally:
            stop_all([going.run for going in self._going])

    def _count(self) -> int:
        return len(self._study.get_trials(deepcopy=False))

    def _begin(self, trial: optuna.Trial) -> None:
        home = self._pool.home
        values = self._values(trial)
        trial.set_user_attr("values", msgspec.to_builtins(values))
        try:
            config = trial_config(resolve_for_sweep(home, self._request, values))
            stored = store_runs(home, self._name, [(f"trial{trial.number}", config)], self._request.source)
        except InputError as error:
            self._end(trial, TrialState.FAIL, error=str(error))
            return
        run = stored.runs[0]
        trial.set_user_attr("run", run.name)
        # Few choices can give the same settings twice. Those trials share a run.
        shared = any(going.run.name == run.name for going in self._going)
        self._going.append(_Going(trial, run, config))
        if not shared:
            self._pool.submit(stored.missing())

    def _values(self, trial: optuna.Trial) -> dict[str, Any]:
        plan = self._plan
        if trial.number < plan.openers:
            return plan.recipes[trial.number]
        openers = [each for each in self.outcomes() if each.number < plan.openers and each.state == "complete"]
        best = max(openers, key=lambda outcome: self._objective.merit(outcome.score)).number if openers else 0
        return plan.recipes[best] | suggest_values(trial, plan.spaces[best])

    def _goes_on(self, going: _Going) -> bool:
        trial, run, config = going
        try:
            status = run.status()
        except InputError:
            self._end(trial, TrialState.FAIL, error="Its run was deleted.")
            return False
        self.flags.update(status.flags)
        try:
            scores = running_scores(run, config, status.state == "finished", self._objective.metric, self.flags)
        except (DamagedError, InputError) as error:
            self.unscored += not isinstance(error, DamagedError)
            stop_all([run])
            self._end(trial, TrialState.FAIL, error=str(error))
            return False
        reported = len(self._frozen(trial).intermediate_values)
        for stage in range(reported, len(scores)):
            trial.report(scores[stage], stage)
        if status.state == "finished" and scores:
            self._end(trial, TrialState.COMPLETE, scores[-1])
        elif self._pool.expects(status):
            if len(scores) <= reported or not trial.should_prune():
                return True
            with suppress(InputError):
                control.stop(run)
            self._end(trial, TrialState.PRUNED)
        elif status.state == "stopped":
            self._end(trial, TrialState.PRUNED)
        else:
            self._end(trial, TrialState.FAIL, error=status.error or "It had no evaluation.")
        return False

    def _end(
        self, trial: optuna.Trial, state: TrialState, score: float | None = None, error: str | None = None
    ) -> None:
        if error:
            trial.set_user_attr("error", error)
        self._report(_outcome(self._study.tell(trial, score, state)))
        outcomes = self.outcomes()
        if len(outcomes) >= _FAILURES_TO_GIVE_UP and all(outcome.error for outcome in outcomes):
            raise RunError(f"All {len(outcomes)} trials so far failed. The last: {error}")

    def _frozen(self, trial: optuna.Trial) -> FrozenTrial:
        return self._study.get_trials(deepcopy=False)[trial.number]


def _completed(plan: str) -> list[object]:
    """A setting that is newer than a stored plan had its default."""
    seed, settings, space = msgspec.json.decode(plan)
    defaults = {key: plain_value(check_value(key, setting.default)) for key, setting in SETTINGS.items()}
    return [seed, defaults | settings, space]


def _outcome(trial: FrozenTrial) -> Outcome:
    notes = trial.user_attrs
    return Outcome(
        trial.number, _STATES[trial.state], trial.value, notes["values"], notes.get("run"), notes.get("error")
    )
