"""From a request to the whole config that a run stores.

Later layers win: the types' defaults, the agent's defaults, those derived from measurements, those for images or
games, the preset, and what the user gave. Whatever depends on the machine is settled here, so that it is stored.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gymdeck.engine.config.agents import CUSTOM, agent_info, agent_kind
from gymdeck.engine.config.presets import agent_defaults, default_values
from gymdeck.engine.config.request import Request
from gymdeck.engine.config.schema import SETTINGS, settings_mark, with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Traits
from gymdeck.engine.envs.probe import probe, tried
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.envs.survey import survey
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning import derived
from gymdeck.engine.planning.checks import check_config
from gymdeck.engine.planning.costs import step_class
from gymdeck.engine.planning.derived import Measured
from gymdeck.engine.planning.fitting import finds_features, fitting_agent, found_features
from gymdeck.engine.planning.held_out import held_out_defaults
from gymdeck.engine.planning.interpreter import with_python
from gymdeck.engine.planning.memory import step_bytes
from gymdeck.engine.planning.recipes import Recipe, recipes
from gymdeck.engine.planning.sources import starting_values
from gymdeck.engine.planning.spreading import spread, with_waiting_copies
from gymdeck.engine.policy.grid import find_grid
from gymdeck.engine.processes import cores
from gymdeck.engine.tasks.catalog import family_of

_DEFAULT_REPLAY_BYTES = 2e9
_WIDEST_SMALL_LAYER = 192
_NARROWEST_SHARED_LAYER = 128
# Multiplications in the critics' widest layer, for each step of the environment.
_LEAST_WORK_TO_SHARE = 4e6


class _Tried(NamedTuple):
    """A request, as far as it is settled before an agent is."""

    # The user's values, and those on top of the preset's.
    given: dict[str, Any]
    values: dict[str, Any]
    task: Config
    traits: Traits
    # The name of its family's defaults, if it is a game system.
    system: str
    # None if a preset, a game system or an option with defaults of its own says how to train.
    measured: Measured | None


def resolve(request: Request, home: Path | None = None) -> Config:
    """Check a request, trying its environment in another process. Where recipes would race, this is the best guess."""
    config, env_spec = resolve_with_spec(request, home)
    check_config(config, env_spec)
    return config


def open_recipes(request: Request, home: Path | None = None) -> list[Recipe]:
    """The recipes that suit a request, the best guess first. None do if it has a preset or names an agent."""
    return _recipes(_try(request, home))


def remember_cost(request: Request, home: Path) -> None:
    """Once the request has made its home, which `step_class` does not do."""
    _try(request, home)


def resolve_with_spec(request: Request, home: Path | None = None) -> tuple[Config, EnvironmentSpec]:
    """The config and the environment's spaces, before checking that they fit each other."""
    given, values, task, traits, system, measured = tried_request = _try(request, home)
    if guesses := _recipes(tried_request):
        values = {**guesses[0].values, **values}
    agent = values["agent.name"] = values.get("agent.name") or fitting_agent(values, probe(task), traits)
    _refuse_unused_settings(given, agent)
    values = {**found_features(with_values(task, values), agent, traits, values), **values}
    env_spec = probe(with_values(task, {"agent.name": agent, "env.masks": values["env.masks"]}))
    defaults = _defaults(values, env_spec, system, measured)
    if any(values.get(budget) for budget in ("run.episodes", "run.minutes")):
        defaults.pop("run.steps", None)
    config = with_values(Config(), _in_steps(_used_by(agent, {**defaults, **values}), given))

    def with_defaults(config: Config, more: dict[str, Any]) -> Config:
        return with_values(config, {key: value for key, value in _used_by(agent, more).items() if key not in values})

    if measured and "train.updates_per_decision" not in values:
        config = with_defaults(config, derived.paced(config, env_spec, measured, values))
    if not values.keys() & {"env.count", "train.collect_steps"}:
        config = with_waiting_copies(config, traits)
    if measured:
        config = with_defaults(config, derived.schedule(config, env_spec, measured, values))
    if SETTINGS["replay.capacity"].applies_to(agent):
        fits = int(_DEFAULT_REPLAY_BYTES / step_bytes(config, env_spec))
        config = with_defaults(config, {"replay.capacity": min(config.replay.capacity, fits)})
    config = with_values(config, _settled(config, env_spec, traits))
    if config.eval.kwargs:
        config = with_defaults(config, held_out_defaults(config, env_spec))
    if (race := config.race) and (race.mark != settings_mark(config) or 0 < config.run.steps < race.step + race.steps):
        config = with_values(config, {"race": None})
    return config, env_spec


def _try(request: Request, home: Path | None) -> _Tried:
    given = request.checked_values()
    values, has_preset = starting_values(request.source, given, home)
    if not values.get("env.id"):
        raise InputError("Name a preset, a TOML file or an --env. `gymdeck presets` lists the presets.")

    system = family_of(values["env.id"]).defaults
    looked_for = {"env.masks": finds_features(values)}
    task = with_values(Config(), {**default_values(system or "any"), **looked_for, **values})
    task = with_python(task, "env.id" in given)
    traits, measured = tried(task).traits, None
    values["env.python"] = task.env.python
    if traits.exclusive == "machine":
        if given.get("env.count", 1) > 1:
            raise InputError(f"env.count must be 1, because only one copy can exist: {traits.evidence}.")
        values["env.count"] = 1
    if not (has_preset or system or task.imagination.updates or task.safety.estimates_risk):
        step = step_class(task, traits, home)
        measured = Measured(survey(task, step), traits, step)
    return _Tried(given, values, task, traits, system, measured)


def _recipes(request: _Tried) -> list[Recipe]:
    if not request.measured or request.values.get("agent.name"):
        return []
    env_spec = probe(request.task)
    return recipes(fitting_agent(request.values, env_spec, request.traits), request.given, env_spec, request.measured)


def _used_by(agent: str, values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in SETTINGS or SETTINGS[key].applies_to(agent)}


def _in_steps(values: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Turn a preset's counts of decisions into steps. What the user gave is in steps already."""
    if not values.get("run.counts_decisions"):
        return values
    counts = ({"run.steps", "eval.every", "log.every"} & values.keys()) - given.keys()
    repeat = values.get("env.action_repeat", 1)
    return {**values, **{key: values[key] * repeat for key in counts}, "run.counts_decisions": False}


def _refuse_unused_settings(given: dict[str, Any], agent: str) -> None:
    for key in given.keys() & SETTINGS.keys():
        if not SETTINGS[key].applies_to(agent):
            raise InputError(f"{key} has no effect on {agent}. It is for {', '.join(SETTINGS[key].agents)}.")


def _defaults(
    values: dict[str, Any], env_spec: EnvironmentSpec, system: str, measured: Measured | None
) -> dict[str, Any]:
    agent = values["agent.name"]
    kinds = {
        "memory": values.get("agent.memory") and SETTINGS["agent.memory"].applies_to(agent),
        "goals": values["replay.hindsight"] and SETTINGS["replay.hindsight"].applies_to(agent),
        "grids": finds_features(values) and find_grid(env_spec.observations),
        "pixels": env_spec.observations.image,
        system: system,
    }
    found, family = [kind for kind, applies in kinds.items() if applies], agent_info(agent).family
    defaults: dict[str, Any] = {"eval.target": env_spec.threshold, **default_values("any"), **agent_defaults(agent)}
    if measured:
        defaults |= derived.learning_defaults(values, found, measured, env_spec.actions.continuous)
    for kind in found:
        for name in (kind, f"{kind}-{family}", *[f"auto-{kind}-{family}"] * bool(measured)):
            defaults |= default_values(name)
    return defaults


def _settled(config: Config, env_spec: EnvironmentSpec, traits: Traits) -> dict[str, Any]:
    run = config.run
    threads = run.threads or min(2, cores())
    processes, busy = spread(config, traits, run.threads or cores(), bool(env_spec.observations.image))
    settled: dict[str, Any] = {
        "run.threads": run.threads or min(cores(), busy + 1),
        "env.processes": processes,
        "env.max_episode_steps": env_spec.max_episode_steps,
    }
    if SETTINGS["run.mode"].applies_to(config.agent.name):
        precision = run.precision
        if precision == "auto":
            precision = "bfloat16" if _has_bfloat16() else "float32"
        settled["run.precision"] = precision
        # In bfloat16, medium-sized matrix multiplications are too quick to be worth a second thread.
        large = _is_large(config, env_spec, may_share=threads > 1 and precision == "float32")
        settled["run.learner_threads"] = run.learner_threads or (threads if large else 1)
        if run.mode == "auto":
            # A user's agent may draw random numbers that XLA would not repeat.
            settled["run.mode"] = "graph" if large or agent_kind(config.agent.name) == CUSTOM else "xla"
    return settled


def _is_large(config: Config, env_spec: EnvironmentSpec, *, may_share: bool) -> bool:
    """Whether updates are better off without XLA, where they can use several threads."""
    agent = config.agent
    widest = max((*agent.layers, *agent.critic_layers), default=0)
    large = widest > _WIDEST_SMALL_LAYER
    if "parallel_update" in agent_info(agent.name).features:
        # The actor and the critics update in parallel, which helps if collecting leaves the second core idle.
        samples = agent.batch_size * config.train.updates_per_decision / config.env.action_repeat
        busy = samples * agent.critics * widest**2 >= _LEAST_WORK_TO_SHARE
        large = busy and (large or (may_share and widest >= _NARROWEST_SHARED_LAYER))
    return large or bool(env_spec.observations.image)


def _has_bfloat16() -> bool:
    with suppress(OSError):
        return "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    return False
