"""What an agent is built from: specs, networks, optimizers and noise, all as the config describes them."""

from collections.abc import Sequence

import tensorflow as tf
from tf_agents.specs import BoundedTensorSpec
from tf_agents.trajectories import time_step

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.adam import Adam
from gymdeck.engine.learning.networks import Critic, FlatNetwork, Memory
from gymdeck.engine.learning.seeds import stream
from gymdeck.engine.policy.encoders import convolutions, recurrent_layer
from gymdeck.engine.policy.inputs import Inputs
from gymdeck.engine.policy.layers import AnyLayer, Dense
from gymdeck.engine.policy.network import Head, Network
from gymdeck.engine.policy.tensor_ops import TensorOps


class Kit:
    def __init__(self, config: Config, env_spec: EnvironmentSpec) -> None:
        self.config, self.actions, self.inputs = config, env_spec.actions, Inputs.of(config, env_spec)
        self.ops = TensorOps(config.run.precision, for_xla=config.run.mode == "xla")
        self.random = stream(config, "weights")
        # TensorFlow's global seed is not repeatable under XLA, and cannot be saved. This can.
        with tf.name_scope("noise"):
            self.noise = tf.random.Generator.from_seed(int(stream(config, "noise").integers(2**62)), "philox")
        self.learning_rate = tf.Variable(config.agent.learning_rate, trainable=False, name="learning_rate")
        self.optimizers: dict[str, Adam] = {}
        self.observation_spec = tf.TensorSpec([self.inputs.size], env_spec.observations.dtype, "observation")
        if env_spec.observations.dtype == "uint8":
            # TF-Agents builds networks on a sample of the spec, and under NumPy 2 its 255 + 1 wraps round to 0.
            self.observation_spec = BoundedTensorSpec([self.inputs.size], tf.uint8, 0, 254, "observation")
        layer = recurrent_layer(config, env_spec)
        self.memory = Memory(layer, self.actions, self.ops, self.random) if layer else None
        if layer:
            self.observation_spec = tf.TensorSpec([layer.outputs], tf.float32, "observation")
        self.time_step_spec = time_step.time_step_spec(self.observation_spec)
        self.action_spec = (
            BoundedTensorSpec((), tf.int32, 0, self.actions.count - 1, "action")
            if self.actions.discrete
            else BoundedTensorSpec([self.actions.size], tf.float32, -1, 1, "action")
        )
        wanted = "td_errors" in config.log.summaries
        self.td_errors = (
            tf.Variable(tf.zeros(config.agent.batch_size), trainable=False, name="td_errors") if wanted else None
        )

    def encoder(self) -> tuple[list[AnyLayer], int]:
        """The layers that read an image, if there is one, and the size of what they give."""
        layer = None if self.memory else convolutions(self.config, self.inputs)
        return ([layer], layer.units) if layer else ([], self.observation_spec.shape[0])

    def hidden(self, size: int, widths: Sequence[int], *, layer_norm: bool = False) -> tuple[list[AnyLayer], int]:
        """Dense layers on an input of `size`, and the size of what they give."""
        agent = self.config.agent
        sizes = (size, *widths)
        layers: list[AnyLayer] = [
            Dense(inputs, units, agent.activation, layer_norm, agent.initializer)
            for inputs, units in zip(sizes, widths, strict=False)
        ]
        return layers, sizes[-1]

    def output(self, size: int, units: int, activation: str = "linear", gain: float = 1.0) -> Dense:
        return Dense(size, units, activation, initializer=self.config.agent.initializer, gain=gain)

    def chain(
        self,
        units: int,
        head: Head,
        *after: AnyLayer,
        widths: Sequence[int] | None = None,
        layer_norm: bool = False,
        activation: str = "linear",
        gain: float = 1.0,
    ) -> Network:
        """From observations, through agent.layers (or `widths`), to `units` outputs, and then through `after`."""
        encoder, size = self.encoder()
        hidden, size = self.hidden(size, self.config.agent.layers if widths is None else widths, layer_norm=layer_norm)
        return Network((*encoder, *hidden, self.output(size, units, activation, gain), *after), head)

    def network[Net: FlatNetwork](self, name: str, kind: type[Net], chain: Network) -> Net:
        """`name` is that of its weights in a checkpoint, as it is for `critic`."""
        return kind(name, self.observation_spec, chain, self.ops, self.random)

    def critic(self, name: str, outputs: int = 1) -> Critic:
        agent = self.config.agent
        encoder, size = self.encoder()
        seeing, seen = self.hidden(size, agent.critic_observation_layers, layer_norm=agent.layer_norm)
        acting, acted = self.hidden(self.actions.size, agent.critic_action_layers, layer_norm=agent.layer_norm)
        joint, size = self.hidden(seen + acted, agent.critic_layers or agent.layers, layer_norm=agent.layer_norm)
        chains = (Network((*encoder, *seeing)), Network(tuple(acting)), Network((*joint, self.output(size, outputs))))
        return Critic(name, (self.observation_spec, self.action_spec), chains, self.ops, self.random)

    def counter(self) -> tf.Variable:
        """For a TFAgent's `train_step_counter`."""
        return tf.Variable(0, dtype=tf.int64, name="updates")

    def optimizer(self, name: str, variables: Sequence[tf.Variable], rate_factor: float = 1.0) -> Adam:
        """Adam at a multiple of the scheduled learning rate. `name` labels its summaries."""
        agent = self.config.agent
        self.optimizers[name] = Adam(
            name,
            variables,
            lambda: self.learning_rate * rate_factor,
            epsilon=agent.adam_epsilon,
            clip=agent.gradient_clip,
            keep_gradients="gradients" in self.config.log.summaries,
        )
        return self.optimizers[name]

    def td_loss(self, targets: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        """agent.loss, element by element."""
        errors = targets - values
        self.note_td_errors(errors)
        agent = self.config.agent
        return huber(errors, agent.huber_limit) if agent.loss == "huber" else tf.square(errors)

    def note_td_errors(self, errors: tf.Tensor) -> None:
        if self.td_errors is not None:
            self.td_errors.assign(tf.reshape(errors, [-1])[: self.td_errors.shape[0]])


def huber(errors: tf.Tensor, limit: float = 1.0) -> tf.Tensor:
    clipped = tf.stop_gradient(tf.clip_by_value(errors, -limit, limit))
    # Written so that the gradient is just `clipped`.
    return clipped * errors - 0.5 * clipped**2
