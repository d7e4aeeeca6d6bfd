"""A trained policy, complete with everything between the environment and its network."""

from typing import Any

import msgspec
import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.host.adapter import Encoded, Motor, Senses, random_actions
from gymdeck.engine.policy.inputs import Inputs, Preprocessor, Scaling
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY, Array, Ops


class PolicySpec(msgspec.Struct, frozen=True):
    env_spec: EnvironmentSpec = msgspec.field(name="layout")
    inputs: Inputs
    network: Network
    action_repeat: int
    history: bool
    frame_stack: int
    # Atari policies are called with a whole stack of frames, [frame_stack, height, width].
    takes_stacks: bool = False


class Policy:
    """Call `reset()` at each episode's start, then `policy(observation)` at each step of the plain environment."""

    def __init__(self, spec: PolicySpec, weights: np.ndarray, scaling: Scaling, env_steps: int = 0) -> None:
        self.spec, self.weights, self.scaling = spec, weights, scaling
        # How far training had come when this policy was taken.
        self.env_steps = env_steps
        self._preprocess = Preprocessor(spec.inputs)
        self._unpacked = spec.network.unpack(NUMPY, weights)
        self._senses: Senses | None = None
        self._random: np.random.Generator | None = None
        self._step = 0
        self._action: Any = None

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. `seed` matters only to the random agent."""
        self._step = 0
        if seed is not None:
            self._random = np.random.default_rng([seed, 1])

    def __call__(self, observation: Any) -> Any:
        action = self.choose(observation)
        return self._motor(action[None])[0]

    def choose(self, observation: Any) -> np.ndarray:
        """As a call, but the action is in the agent's terms."""
        spec = self.spec
        if self._senses is None:
            slots = spec.action_repeat if spec.history else 1
            self._senses = Senses(spec.env_spec.observations, 1, spec.frame_stack, slots)
            self._motor = Motor(spec.env_spec.actions)
        try:
            self._observe(self._senses, observation)
        except RunError as error:
            raise InputError(f"{error}.") from None
        if self._step % spec.action_repeat == 0:
            self._action = np.asarray(self.decide(self._senses.features))[0]
        self._step += 1
        return self._action

    def outputs(self, features: Array, ops: Ops = NUMPY) -> Array:
        """The network's outputs for [batch, slots, size] encoded observations."""
        return self.spec.network(ops, self._preprocess(ops, features, self.scaling), self._unpacked)

    def decide(self, features: Array, ops: Ops = NUMPY) -> Array:
        """The greedy actions, in the agent's terms, for a batch of encoded observations."""
        if self.spec.network.head == "random":
            self._random = self._random or np.random.default_rng()
            return random_actions(self.spec.env_spec.actions, self._random, len(features))
        return self.spec.network.greedy(ops, self.outputs(features, ops))

    def to_tree(self) -> Tree:
        spec = msgspec.json.encode(self.spec).decode()
        return {"spec": spec, "weights": self.weights, "env_steps": self.env_steps, **self.scaling._asdict()}

    @classmethod
    def from_tree(cls, tree: Tree) -> "Policy":
        spec: PolicySpec = msgspec.json.decode(tree["spec"], type=PolicySpec)
        return cls(spec, tree["weights"], Scaling(tree["mean"], tree["scale"]), tree["env_steps"])

    def _observe(self, senses: Senses, observation: Any) -> None:
        spec = self.spec
        slot = (self._step - 1) % spec.action_repeat
        frame = spec.env_spec.observations.leaves[0]
        if (
            spec.takes_stacks
            and not isinstance(observation, Encoded)
            and np.size(observation) == spec.inputs.slots * frame.size
        ):
            for place, each in enumerate(np.reshape(observation, (-1, *frame.shape))):
                if place % senses.views.shape[2] == 0:
                    senses.advance(0)
                senses.see(0, place % senses.views.shape[2], each)
        elif self._step == 0:
            senses.begin(0, observation)
        else:
            if slot == 0:
                senses.advance(0)
            senses.see(0, slot if spec.history else 0, observation)
