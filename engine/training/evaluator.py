"""Evaluating snapshots beside training, and keeping the best.

A result takes effect at a step that was fixed when its evaluation began, however long it takes.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import Episode
from gymdeck.engine.envs.figures import info_columns, summarize
from gymdeck.engine.envs.hosts import Hosts
from gymdeck.engine.learning.seeds import checking_seeds, picking_seeds
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.policy.scorers import open_scorer
from gymdeck.engine.policy.scoring import Scorer
from gymdeck.engine.policy.store import save_policy
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.training.solved import Check, deserves_check, most_episodes, run_check

# Evaluation yields to learning and collecting, until they wait for it, unless eval.spacing keeps it small.
_NICENESS = 10
# Beside the steps that eval.spacing allows for evaluations, it allows this share more for checks.
_CHECKS_SHARE = 0.6


class PendingEvaluation(NamedTuple):
    policy: Policy
    number: int
    due: int
    episodes: int
    seconds: float
    # What training's first copy carried from episode to episode, for the check to go on from.
    carried: str = "{}"
    may_check: bool = True


class Result(NamedTuple):
    scores: list[float]
    mean_length: float
    check: list[float]
    solved: bool
    # The summaries of the episodes' figures.
    figures: dict[str, float | None]
    check_steps: int
    # As `info_columns` gives it.
    info: dict[str, list[float | None]]

    @property
    def mean(self) -> float:
        return float(np.mean(self.scores))

    @property
    def score(self) -> float:
        return float(np.mean(self.check if self.solved else self.scores + self.check))


class Evaluator:
    def __init__(self, config: Config, run: Run, borrow: Callable[[], Hosts] | None = None) -> None:
        """`borrow` gives the hosts of training, if the environment can have no other copy."""
        self._config, self._run, self._borrow = config, run, borrow
        self._thread = ThreadPoolExecutor(1)
        self._scorers: Scorer | None = None
        self._result: Future[Result] | None = None
        self.begun = 0
        self.evaluated_step = -1
        self.pending: PendingEvaluation | None = None
        self.best: Policy | None = None
        self.best_return: float | None = None
        self.solved = False
        # The best policy's mean on the episodes that all evaluations share, by which policies are ranked.
        self._best_mean: float | None = None
        self._checks = 0
        self._worst: float | None = None
        # An episode that the default time limit cut short.
        self.cut: Episode | None = None
        self.seconds = 0.0
        # The steps that evaluations and checks have played.
        self._played = self._checked = 0

    def move_to(self, run: Run) -> None:
        self._run = run

    def can_afford(self, trained: int) -> bool:
        """Whether eval.spacing allows another evaluation after that many steps of training."""
        return trained >= self._config.eval.spacing * self._played

    def can_afford_check(self, trained: int) -> bool:
        return _CHECKS_SHARE * trained >= self._config.eval.spacing * self._checked

    def has_begun(self, step: int) -> bool:
        """Whether the evaluation under way is of that step or a later one."""
        return self.pending is not None and self.pending.policy.env_steps >= step

    def peek(self) -> Result | None:
        """The result of the evaluation under way, if it is there. It takes effect only when it is due."""
        return self._result.result() if self._result and self._result.done() else None

    def begin(self, policy: Policy, episodes: int, seconds: float, carried: str = "{}", may_check: bool = True) -> None:
        settings = self._config.eval
        due = policy.env_steps + int(settings.lag * settings.every)
        # What training carries from episode to episode, such as a place in its data, belongs to its own arguments.
        carried = "{}" if settings.kwargs else carried
        self.pending = PendingEvaluation(policy, self.begun, due, episodes, seconds, carried, may_check)
        self.begun += 1
        self._start()

    def is_done(self, patience: float) -> bool:
        return bool(wait([self._start()], patience).done)

    def conclude(self) -> tuple[Tree, dict[str, list[float | None]]]:
        """Apply the result. Returns its row of the evaluations table, and its episodes' `info`."""
        pending, result = self.pending, self._start().result()
        assert pending
        self.pending = self._result = None
        self.evaluated_step = pending.policy.env_steps
        self._checks += bool(result.check)
        self._worst = self._worst_with(result.scores + result.check)
        self._played += round(result.mean_length * len(result.scores))
        self._checked += result.check_steps
        mean = result.mean
        if self._best_mean is None or (result.solved, mean) >= (self.solved, self._best_mean):
            self.best, self.best_return, self.solved = pending.policy, result.score, result.solved
            self._best_mean = mean
            self._publish()
        return {
            "env_steps": pending.policy.env_steps,
            "episodes": pending.episodes,
            "seconds": pending.seconds,
            "mean_return": mean,
            "std_return": float(np.std(result.scores)),
            "mean_length": result.mean_length,
            "check_return": float(np.mean(result.check)) if result.check else None,
            "check_episodes": len(result.check),
            "solved": int(result.solved),
            **result.figures,
        }, result.info

    def forget_scores(self) -> None:
        """The environment has changed, so the next policy to be scored takes the best one's place."""
        self.best_return = self._best_mean = self._worst = None
        self.solved = False

    def rest(self) -> None:
        """End the playing processes. An evaluation under way starts over when it is next needed."""
        if self._result and not self._result.done():
            self._result = None
        if self._scorers:
            self._scorers.close()
            self._scorers = None

    def wake(self) -> None:
        if self.pending:
            self._start()

    def state(self) -> Tree:
        pending = self.pending and {**self.pending._asdict(), "policy": self.pending.policy.to_tree()}
        return {
            "begun": self.begun,
            "evaluated_step": self.evaluated_step,
            "pending": pending,
            "best_return": self.best_return,
            "solved": self.solved,
            "best_mean": self._best_mean,
            "checks": self._checks,
            "worst": self._worst,
            "played": [self._played, self._checked],
        }

    def restore(self, state: Tree, best: Tree | None) -> None:
        self.begun, self.best_return, self.solved = state["begun"], state["best_return"], state["solved"]
        self.evaluated_step = state["evaluated_step"]
        self._best_mean, self._checks, self._worst = state["best_mean"], state["checks"], state["worst"]
        self._played, self._checked = state.get("played", (0, 0))
        if pending := state["pending"]:
            self.pending = PendingEvaluation(**{**pending, "policy": Policy.from_tree(pending["policy"])})
        self.best = Policy.from_tree(best) if best else None
        self._publish()

    def _publish(self) -> None:
        if self.best:
            save_policy(self._run.best_file, self.best)
        else:
            self._run.best_file.unlink(missing_ok=True)

    def _start(self) -> Future[Result]:
        assert self.pending
        if not self._result:
            config, lent = self._config.for_evaluation(), self._borrow() if self._borrow else None
            threads = config.run.threads
            niceness = _NICENESS if threads > 1 and not config.eval.spacing else 0
            self._scorers = self._scorers or open_scorer(
                config, self._run.code, config.eval.episodes, threads, niceness=niceness, lent=lent
            )
            self._result = self._thread.submit(self._evaluate, self._scorers, self.pending)
        return self._result

    def _evaluate(self, scorers: Scorer, pending: PendingEvaluation) -> Result:
        began = time.perf_counter()
        played = [episode for chunk in scorers.play(pending.policy, picking_seeds(self._config)) for episode in chunk]
        scores = [episode.score for episode in played]
        self.cut = next((episode for episode in played if episode.cut), self.cut)
        check, check_steps = Check([], False), 0
        if self._deserves_check(pending, scores):
            check, check_steps = self._check(scorers, pending, scores)
        figures = summarize(self._config, (episode.figures for episode in played))
        info = info_columns([episode.info for episode in played])
        self.seconds += time.perf_counter() - began
        length = float(np.mean([episode.steps for episode in played]))
        return Result(scores, length, *check, figures, check_steps, info)

    def _deserves_check(self, pending: PendingEvaluation, scores: list[float]) -> bool:
        target = self._config.eval.target
        if target is None or not pending.may_check:
            return False
        # Once solved, only a policy that looks better than the best is worth a check.
        if self.solved and self._best_mean is not None:
            return float(np.mean(scores)) > self._best_mean
        return deserves_check(scores, target, pending.number)

    def _check(self, scorers: Scorer, pending: PendingEvaluation, scores: list[float]) -> tuple[Check, int]:
        """Also gives the steps that it played."""
        settings = self._config.eval
        seeds = checking_seeds(self._config, pending.number, most_episodes(settings, self._checks))
        lengths = []

        def episodes() -> Iterator[float]:
            for chunk in scorers.play(pending.policy, seeds, pending.carried):
                for episode in chunk:
                    lengths.append(episode.steps)
                    yield episode.score

        return run_check(episodes(), settings, self._checks, self._worst_with(scores)), sum(lengths)

    def _worst_with(self, scores: list[float]) -> float:
        return min(scores if self._worst is None else [self._worst, *scores])
