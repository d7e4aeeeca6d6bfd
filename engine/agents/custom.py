"""A user's own TFAgent, from `file.py:name`."""

import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf
from tf_agents.agents.tf_agent import LossInfo, TFAgent
from tf_agents.policies.greedy_policy import GreedyPolicy
from tf_agents.trajectories import StepType, Trajectory

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.envs.usercode import load_reference
from gymdeck.engine.errors import InputError
from gymdeck.engine.host.parameters import parameters_of
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.policy_graphs import changes_variables, freeze, trace
from gymdeck.engine.learning.repeatable import order_gradients, random_ops_seeded_by, seed_keras
from gymdeck.engine.learning.tensor_learner import MOST_METRICS, Assembly, Metrics, TensorLearner
from gymdeck.engine.policy.layers import Graph
from gymdeck.engine.policy.network import Network
from gymdeck.engine.replay.experience import Experience
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.tables import COLUMNS


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return TensorLearner(config, env_spec, functools.partial(assemble, code=run.code))


def assemble(kit: Kit, code: Path | None = None) -> Assembly:
    def next_seed() -> tf.Tensor:
        return kit.noise.uniform_full_int([2], tf.int64)

    made: list[tf.Variable] = []

    def note(create: Callable[..., tf.Variable], **options: Any) -> tf.Variable:
        made.append(create(**options))
        return made[-1]

    seed_keras(kit.config.run.seed)
    with random_ops_seeded_by(next_seed), tf.variable_creator_scope(note):
        agent = _make_agent(kit, code)
        policies = _trace_policies(agent, kit)
    for optimizer in vars(agent).values():
        if hasattr(optimizer, "apply_gradients"):
            order_gradients(optimizer, made)

    def update(batch: Experience) -> Metrics:
        with random_ops_seeded_by(next_seed):
            info = agent.train(_trajectory(batch))
        return _metrics(info)

    # In the order of their making, since a traced function lists its variables in a set's order.
    read = {id(variable) for policy in policies for variable in policy.variables}
    acting = [variable for variable in made if id(variable) in read]
    if len(acting) < len(read):
        raise InputError(
            "Create the agent's networks and variables inside its function, or checkpoints would miss them."
        )
    if not acting:
        raise InputError("The agent's policy reads no variables, so it could never learn.")
    greedy, exploring = (freeze(policy, acting) for policy in policies)
    layer = Graph(greedy, exploring, tuple(tuple(variable.shape) for variable in acting))
    return Assembly(agent, Network((layer,), "action"), acting, update)


def _metrics(info: LossInfo) -> Metrics:
    """The loss, and each single number in `extra`. A critic_loss beside an actor_loss takes the loss's place."""
    extra = info.extra._asdict() if hasattr(info.extra, "_asdict") else getattr(info.extra, "__dict__", info.extra)
    named = {str(name): value for name, value in extra.items()} if isinstance(extra, Mapping) else {}
    loss = named.pop("critic_loss", info.loss) if "actor_loss" in named else info.loss
    metrics = {"loss": tf.reduce_mean(loss)}
    for name, value in named.items():
        column = re.sub(r"[^a-z0-9_]", "_", name.lower())
        is_number = tf.is_tensor(value) and value.dtype.is_floating and (value.shape.rank == 0 or name == "actor_loss")
        if is_number and len(metrics) < MOST_METRICS:
            taken = column in metrics or (column in COLUMNS["metrics"] and column not in ("actor_loss", "temperature"))
            metrics[f"agent_{column}" if taken else column] = tf.cast(tf.reduce_mean(value), tf.float32)
    return metrics


def _make_agent(kit: Kit, code: Path | None) -> TFAgent:
    reference = split_reference(kit.config.agent.name)
    assert reference
    make, name = load_reference(*reference, code), reference[1]
    if not callable(make):
        raise InputError(f"{name} must be a function or class that takes time_step_spec and action_spec.")
    extras = {"kit": kit} if "kit" in parameters_of(make) else {}
    agent = make(kit.time_step_spec, kit.action_spec, **extras)
    if not isinstance(agent, TFAgent):
        raise InputError(f"{name} must give a TFAgent, not {type(agent).__name__}.")
    if tf.nest.flatten(agent.policy.policy_state_spec):
        raise InputError(
            "Recurrent policies are not supported. Use env.frame_stack, or agent.memory with a built-in agent."
        )
    if agent.train_sequence_length != 2 or tf.nest.flatten(agent.collect_data_spec.policy_info):
        raise InputError(
            "Your agent must learn from replayed transitions: train_sequence_length 2, and no policy_info. "
            "For longer returns set agent.n_step, and for on-policy learning use --agent ppo."
        )
    return agent


def _trace_policies(agent: TFAgent, kit: Kit) -> tuple[Any, Any]:
    """The policy to evaluate and the one to collect with."""
    try:
        greedy = trace(GreedyPolicy(agent.policy), kit.observation_spec)
    except NotImplementedError:  # A policy need not offer its distribution.
        greedy = trace(agent.policy, kit.observation_spec)
    explore = kit.config.explore
    replaced = explore.epsilon or explore.gaussian or explore.uniform or explore.ou_deviation
    exploring = greedy if replaced else trace(agent.collect_policy, kit.observation_spec)
    if changes_variables(greedy):
        raise InputError("The agent's policy must not change variables as it acts.")
    if changes_variables(exploring):
        raise InputError(
            "The agent's collect_policy changes variables as it acts, so a run could not be resumed exactly. "
            "Let gymdeck explore in its place, as with --set explore.ou_deviation=0.2."
        )
    return greedy, exploring


def _trajectory(batch: Experience) -> Trajectory:
    """Two steps for each transition. Of the second, agents read only the observation."""

    def steps(first: tf.Tensor, second: tf.Tensor | None = None) -> tf.Tensor:
        return tf.stack([first, tf.zeros_like(first) if second is None else second], 1)

    middle = tf.fill(tf.shape(batch.reward), StepType.MID)
    following = tf.where(batch.discount == 0, StepType.LAST, middle)
    return Trajectory(
        step_type=steps(middle, following),
        observation=steps(batch.observation, batch.next_observation),
        action=steps(batch.action),
        policy_info=(),
        next_step_type=steps(following, middle),
        reward=steps(batch.reward),
        discount=steps(batch.discount),
    )
