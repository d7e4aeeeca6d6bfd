"""Refusing settings that are valid alone, but cannot work together or on this machine."""

from gymdeck.engine.config.agents import agent_info, split_reference
from gymdeck.engine.config.schema import SETTINGS, check_value
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.envs.usercode import check_reference
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.fitting import check_actions
from gymdeck.engine.planning.memory import check_memory
from gymdeck.engine.planning.variant_checks import check_variants


def check_config(config: Config, env_spec: EnvironmentSpec) -> None:
    if reference := split_reference(config.agent.name):
        check_reference(*reference)
    check_actions(config, env_spec.actions)
    check_combinations(config)
    check_variants(config, env_spec)
    check_memory(config, env_spec)


def check_combinations(config: Config) -> None:
    run, env, agent = config.run, config.env, config.agent
    can_solve = run.stop_when_solved and config.eval.every and config.eval.target is not None
    smallest_replay = env.count * (agent.n_step + env.frame_stack + 2 + 2 * agent.sequence_length * bool(agent.memory))
    replays = agent_info(agent.name).experience == "replay"
    cut_up, size = (
        ("agent.batch_size", agent.batch_size) if replays else ("train.collect_steps", config.train.collect_steps)
    )
    problems = {
        f"With memory, {cut_up} ({size}) must be a multiple of agent.sequence_length ({agent.sequence_length}).": (
            agent.memory and size % agent.sequence_length
        ),
        "agent.rule is for baselines, which do not train. Use `gymdeck baseline`.": agent.rule,
        "This run would never end. Give it --steps, --episodes or --minutes.": not (
            run.steps or run.episodes or run.minutes or can_solve or (run.patience and config.eval.every)
        ),
        "agent.dropped_quantiles must be below agent.quantiles.": agent.dropped_quantiles >= agent.quantiles,
        "agent.min_value must be below agent.max_value.": agent.min_value >= agent.max_value,
        f"replay.capacity must be at least {smallest_replay} with {env.count} environments.": (
            config.replay.capacity < smallest_replay
        ),
        "env.fall_reward needs env.falls, which says what a fall is.": (
            env.fall_reward is not None and env.falls == "none"
        ),
        "env.fall_reward_end needs env.fall_reward.": env.fall_reward_end is not None and env.fall_reward is None,
        "replay.hindsight needs an env.action_repeat of 1, because it recomputes the reward of each step.": (
            config.replay.hindsight and env.action_repeat > 1
        ),
        "With env.history, eval.action_repeat must equal env.action_repeat.": (
            env.history and config.eval.action_repeat not in (0, env.action_repeat)
        ),
        "With env.history, there can be no eval.other_repeats.": env.history and bool(config.eval.other_repeats),
    }
    for message, found in problems.items():
        if found:
            raise InputError(message)
    for change in config.changes:
        check_change(config, change.key, change.value)


def check_change(config: Config, key: str, value: float) -> None:
    """Refuse a change to a live run, unless the setting allows it."""
    live = [name for name, setting in SETTINGS.items() if setting.live and setting.applies_to(config.agent.name)]
    if key not in live:
        raise InputError(f"{key} cannot change during a run. These can: {', '.join(live) or 'none'}.")
    check_value(key, value)
