"""Deciding which recipes a new run can afford to race."""

from pathlib import Path
from typing import NamedTuple

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import probe, tried
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.memory import fits_in_memory
from gymdeck.engine.planning.resolve import open_recipes, resolve

# A heat with fewer decisions says nothing of a recipe: of an off-policy one, and of PPO.
_LEAST_DECISIONS = (1500, 4000)
# With fewer heats in the budget, the race would take most of it.
_LEAST_HEATS, _LEAST_SECONDS = 23, 40


class Lineup(NamedTuple):
    # By recipe, the best guess first. A run with a preset or a named agent has one, with an empty name.
    configs: dict[str, Config]
    # Why there is no race, if there is just one recipe.
    cause: str = ""

    @property
    def first(self) -> Config:
        return next(iter(self.configs.values()))


def line_up(request: Request, home: Path | None = None) -> Lineup:
    guess, recipes = resolve(request, home), open_recipes(request, home)
    alone = {recipes[0].name if recipes else "": guess}
    if len(recipes) < 2:
        return Lineup(alone, "the others do not suit these spaces or settings")
    if not guess.eval.every:
        return Lineup(alone, "a race needs evaluations")
    if tried(guess).traits.exclusive == "machine":
        return Lineup(alone, "only one copy of the environment can exist")
    configs = dict(alone)
    for recipe in recipes[1:]:
        try:
            configs[recipe.name] = resolve(request.with_defaults(recipe.values), home)
        except InputError:
            continue  # The user's settings rule it out.
    run = guess.run
    affordable = {name: config for name, config in configs.items() if _has_a_chance(config)}
    if 0 < 60 * run.minutes < _LEAST_SECONDS or len(affordable) < 2 or next(iter(alone)) not in affordable:
        short = run.steps or run.episodes or 0 < 60 * run.minutes < _LEAST_SECONDS
        return Lineup(alone, "the budget is too short for a race" if short else "steps are too slow for a race")
    if not fits_in_memory([(config, probe(config)) for config in affordable.values()]):
        return Lineup(alone, "a race would not fit in memory")
    # A process has one number of TensorFlow threads.
    threads = {"run.learner_threads": max(config.run.learner_threads for config in affordable.values())}
    return Lineup({name: with_values(config, threads) for name, config in affordable.items()})


def _has_a_chance(config: Config) -> bool:
    heat, steps = config.eval.every, config.run.steps
    on_policy = "ppo" in agent_info(config.agent.name).features
    least = _LEAST_DECISIONS[on_policy] * config.env.action_repeat
    return heat >= least and (not steps or steps >= _LEAST_HEATS * heat)
