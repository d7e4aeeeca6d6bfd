"""A TFAgent as a learner: a whole round of its updates in one compiled call."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from msgspec.structs import replace
from tf_agents.agents import tf_agent
from tf_agents.trajectories import PolicyStep, StepType, TimeStep, Transition

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import RunError
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Report
from gymdeck.engine.learning.variables import Variables
from gymdeck.engine.migrations import IN_ORDER, name_variables
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.replay.experience import MASK, NEXT_MASK, Experience, Sequences
from gymdeck.engine.replay.reader import sampled_sequence_steps
from gymdeck.engine.replay.shaping import FLAGS

log = logging.getLogger("gymdeck")
Metrics = dict[str, tf.Tensor]
# A compiled loop needs the size of its sums before it has seen an update.
MOST_METRICS = 64


class Assembly(NamedTuple):
    # None for a network that is merely fitted, such as a wrapper's.
    agent: tf_agent.TFAgent | None
    # The policy's network, and the variables whose values, end to end, are its weights.
    network: Network
    acting: Sequence[tf.Variable]
    # One update on a batch, giving values for the metrics table by column.
    update: Callable[[Any], Metrics]
    # Those of them that train the memory, if there is one.
    memory_losses: tuple[str, ...] = ("loss",)


def transition(batch: Experience) -> Transition:
    """A batch as TF-Agents' n-step transitions."""
    middle, unused = tf.fill(tf.shape(batch.reward), StepType.MID), tf.zeros_like(batch.reward)
    return Transition(
        TimeStep(middle, unused, unused, batch.observation),
        PolicyStep(batch.action),
        TimeStep(middle, batch.reward, batch.discount, batch.next_observation),
    )


def refuse_weights(weights: Any) -> None:
    if weights is not None:
        raise ValueError("This agent weighs all transitions alike, so it takes no weights.")


class TensorLearner:
    """Every variable made while the agent is built or first traced is part of its state, so none can be missed."""

    def __init__(self, config: Config, env_spec: EnvironmentSpec, assemble: Callable[[Kit], Assembly]) -> None:
        _configure_tensorflow(config, env_spec)
        self._config, self._env_spec = config, env_spec
        self._variables = Variables()
        with tf.variable_creator_scope(self._variables.register):
            kit = self.kit = Kit(config, env_spec)
            self.assembly = assemble(kit)
            if self.assembly.agent:
                self.assembly.agent.initialize()
            self.network, self._acting = self.assembly.network, list(self.assembly.acting)
            if kit.memory:
                self.network = replace(self.network, layers=(*kit.memory.chain.layers, *self.network.layers))
                self._acting.insert(0, kit.memory.flat)
                kit.optimizer("memory", [kit.memory.flat])
            self._average = None
            if config.agent.average:
                self._average = tf.Variable(self._weights(), trainable=False, name="average")
            self._round = self._compile()

    def learn(self, experience: Experience, learning_rate: float) -> Report:
        updates = self._count(experience)
        try:
            metrics, weights, evaluated = self._round(experience, np.float32(learning_rate), np.int32(updates))
        except tf.errors.InvalidArgumentError as error:
            # Outside XLA, TF-Agents checks its losses itself.
            if "inf or nan" in error.message.lower():
                raise FloatingPointError("loss") from None
            raise
        means = {name: float(value) for name, value in metrics.items()}
        return Report(updates, means, weights.numpy(), evaluated.numpy(), self._histograms(), {})

    def report(self) -> Report:
        return Report(0, {}, self._weights().numpy(), self._evaluated().numpy(), {}, {})

    def state(self) -> Tree:
        return {"variables": {name: np.asarray(variable.numpy()) for name, variable in self._variables.items()}}

    def restore(self, state: Tree, *, weights_only: bool = False) -> None:
        own, saved = self._variables, state.get("variables", {})
        if IN_ORDER in state:
            saved = name_variables(state[IN_ORDER], list(own), self._config.agent.name)
        if {name: tuple(each.shape) for name, each in own.items()} != {
            name: each.shape for name, each in saved.items()
        }:
            raise RunError("The saved weights do not fit this agent. Its networks or its options have changed.")
        for name, variable in own.items():
            if not (weights_only and variable is self.kit.noise.state):
                variable.assign(saved[name])
        if "policy" in state:
            self._adopt(state["policy"])

    def example(self) -> Experience:
        """Zeros in the shape of a round's experience."""
        shape, actions = self._shape(), self._env_spec.actions

        def steps(*leading: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            seen = np.zeros((*leading, self.kit.inputs.size), self._env_spec.observations.dtype)
            return seen, np.zeros((*leading, *actions.shape), actions.dtype), np.zeros(leading, np.float32)

        seen, action, number = steps(*shape)
        extras = dict.fromkeys(FLAGS, np.zeros(shape, bool))
        if actions.masked:
            extras |= dict.fromkeys((MASK, NEXT_MASK), np.zeros((*shape, sum(actions.choices)), bool))
        example = Experience(seen, action, number, number, seen, np.zeros(shape, bool), extras)
        if not (memory := self.network.memory):
            return example
        *updates, times, count = self._sequence_shape()
        sequences = Sequences(
            *steps(*updates, times, count), np.zeros((*updates, count, memory.state_size), np.float32)
        )
        places = np.zeros(shape, np.int32)
        return example._replace(observation=places, next_observation=places, sequences=sequences)

    def _sequence_shape(self) -> tuple[int, ...]:
        """The leading axes of a round's sequences."""
        (updates, batch), length = self._shape(), self._config.agent.sequence_length
        return updates, sampled_sequence_steps(length, self._config.agent.n_step), batch // length

    def _adopt(self, weights: np.ndarray) -> None:
        """Learn on from these weights of the policy's network."""
        acting = self._acting
        ends = np.cumsum([each.shape.num_elements() for each in acting])
        for variable, part in zip(acting, np.split(weights, ends[:-1]), strict=True):
            variable.assign(tf.cast(part.reshape(variable.shape), variable.dtype))
        if self._average is not None:
            self._average.assign(weights)

    def _shape(self) -> tuple[int, int]:
        """The leading axes of a round's experience."""
        return self._config.updates_per_round, self._config.agent.batch_size

    def _count(self, experience: Experience) -> int:
        """How many updates a round makes."""
        return len(experience.reward)

    def _batches(self, experience: Experience) -> Callable[[tf.Tensor], Any]:
        """From an update's number in the round to its batch."""
        return lambda index: tf.nest.map_structure(lambda part: part[index], experience)

    def _compile(self) -> Callable[..., Any]:
        mode = self._config.run.mode
        if mode == "eager":
            tf.config.run_functions_eagerly(True)
            return self._updates
        arguments = (self.example(), np.float32(0), np.int32(0))
        specs = tf.nest.map_structure(lambda array: tf.TensorSpec(array.shape, array.dtype), arguments)
        compiled = tf.function(self._updates, jit_compile=mode == "xla", autograph=False).get_concrete_function(*specs)

        def call(*values: Any) -> Any:
            return compiled(*tf.nest.map_structure(tf.convert_to_tensor, values))

        call(*arguments)  # With no updates to do, this only compiles.
        return call

    def _updates(
        self, experience: Experience, rate: tf.Tensor, count: tf.Tensor
    ) -> tuple[Metrics, tf.Tensor, tf.Tensor]:
        self.kit.learning_rate.assign(rate)
        batch = self._batches(tf.nest.map_structure(tf.convert_to_tensor, experience))
        names: list[str] = []

        def update(index: tf.Tensor, sums: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            metrics = self._update(batch(index))
            names[:] = metrics
            if self._average is not None:
                self._average.assign_add(self._config.agent.average * (self._weights() - self._average))
            return index + 1, sums + tf.stack([*metrics.values(), *[0.0] * (MOST_METRICS - len(metrics))])

        _, sums = tf.while_loop(
            lambda index, _: index < count, update, (0, tf.zeros(MOST_METRICS)), parallel_iterations=1
        )
        means = sums / tf.cast(count, tf.float32)
        return {name: means[place] for place, name in enumerate(names)}, self._weights(), self._evaluated()

    def _update(self, batch: Any) -> Metrics:
        """The agent's update. With memory, it sees the memory's outputs, and its losses train the memory too."""
        if not (memory := self.kit.memory):
            return self.assembly.update(batch)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(memory.flat)
            metrics = self.assembly.update(self._with_outputs(batch, memory(batch.sequences)))
            loss = sum(metrics[name] for name in self.assembly.memory_losses)
        self.kit.optimizers["memory"].minimize(loss, [memory.flat], tape)
        return metrics

    def _with_outputs(self, batch: Any, outputs: tf.Tensor) -> Any:
        """The batch with the memory's outputs in place of their indices."""
        later = tf.gather(tf.stop_gradient(outputs), batch.next_observation)
        return batch._replace(observation=tf.gather(outputs, batch.observation), next_observation=later)

    def _weights(self) -> tf.Tensor:
        return tf.concat([tf.cast(tf.reshape(each, [-1]), tf.float32) for each in self._acting], 0)

    def _evaluated(self) -> tf.Tensor:
        return self._weights() if self._average is None else self._average.read_value()

    def _histograms(self) -> dict[str, np.ndarray]:
        kit, found = self.kit, {}
        if "weights" in self._config.log.summaries:
            for number, layer in enumerate(self.network.unpack(NUMPY, self._weights().numpy())):
                found.update({f"weights/policy_{number}_{place}": array for place, array in enumerate(layer)})
        for name, optimizer in kit.optimizers.items():
            found.update({f"gradients/{name}_{place}": each.numpy() for place, each in enumerate(optimizer.gradients)})
        if kit.td_errors is not None:
            found["td_errors"] = kit.td_errors.numpy()
        return {name: np.asarray(values) for name, values in found.items()}


def _configure_tensorflow(config: Config, env_spec: EnvironmentSpec) -> None:
    # Dense products are too short to split among threads, so two run side by side instead, such as two critics'.
    side_by_side = 1 if env_spec.observations.image else min(2, config.run.learner_threads) or 1
    # Too late in a process that has used TensorFlow already, as for the later entrants of a race, which agree.
    with suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(config.run.learner_threads // side_by_side)
        tf.config.threading.set_inter_op_parallelism_threads(side_by_side)
        for gpu in tf.config.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)
            tf.config.experimental.enable_op_determinism()
            log.info("Learning on %s.", gpu.name)
    tf.random.set_seed(config.run.seed)
