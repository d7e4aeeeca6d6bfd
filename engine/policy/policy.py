"""A trained policy, complete with everything between the environment and its network."""

from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.envs.frame_stack import FrameStack
from gymdeck.engine.envs.random_actions import random_actions
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.host.actions import ActionDecoder
from gymdeck.engine.host.masks import mask_within
from gymdeck.engine.host.observations import Encoded, ObservationEncoder
from gymdeck.engine.host.repeat import Repeat
from gymdeck.engine.policy.choices import encode_actions
from gymdeck.engine.policy.inputs import Inputs, Preprocessor, Scaling
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY, Array, Ops


class PolicySpec(msgspec.Struct, frozen=True):
    env_spec: EnvironmentSpec
    inputs: Inputs
    network: Network
    action_repeat: int
    history: bool
    frame_stack: int
    # Whether it may be called with a whole stack of frames, [frame_stack, height, width].
    takes_stacks: bool = False


class Policy:
    """Call `reset()` at each episode's start, then `policy(observation)` at each step of the plain environment.

    The other methods work on batches of encoded observations, for gymdeck's own use.
    """

    def __init__(self, spec: PolicySpec, weights: np.ndarray, scaling: Scaling, env_steps: int = 0) -> None:
        self.spec, self.weights, self.scaling = spec, weights, scaling
        # How far training had come when this policy was taken.
        self.env_steps = env_steps
        self._preprocess = Preprocessor(spec.inputs)
        self._unpacked = spec.network.unpack(NUMPY, weights)
        self._random: np.random.Generator | None = None
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. `seed` matters only to the random agent."""
        # What a policy with memory remembers of the episode, and otherwise None.
        self.state = self.initial_state(1)
        # The action that is being repeated, and how often it has been taken.
        self._action: Any = None
        self._taken = 0
        if seed is not None:
            self._random = np.random.default_rng([seed, 1])

    def __call__(self, observation: Any, mask: Any = None) -> Any:
        """The environment's action. A policy that was trained with action masks needs one, here or in `observation`."""
        return self._decode(self.choose(observation, mask)[None])[0]

    def choose(self, observation: Any, mask: Any = None) -> np.ndarray:
        """As a call, but the action is in the agent's terms."""
        repeat, stack = self._repeat, self._stack
        mask = self._checked_mask(observation, mask)
        try:
            if self._action is None:
                repeat.begin(0, self._newest_of(observation), mask)
            due = self._action is None or repeat.see(
                0, self._taken - 1, self._action, self._newest_of(observation), mask
            )
            if due:
                self._show(observation)
        except RunError as error:
            raise InputError(f"{str(error)[:1].upper()}{str(error)[1:]}.") from None
        if due:
            actions, self.state = self.decide(stack.features, repeat.masks, self.state)
            self._action, self._taken = np.asarray(actions)[0], 0
        self._taken += 1
        return np.asarray(self._action)

    def initial_state(self, count: int) -> np.ndarray | None:
        memory = self.spec.network.memory
        return np.zeros((count, memory.state_size), np.float32) if memory else None

    def outputs(self, features: Array, state: Array = None, ops: Ops = NUMPY) -> tuple[Array, Array]:
        """The network's outputs for [batch, slots, size] encoded observations, and a state to pass to `remember`."""
        network, inputs = self.spec.network, self._preprocess(ops, features, self.scaling)
        if state is None:
            return network(ops, inputs, self._unpacked), None
        return network.step(ops, inputs, state, self._unpacked)

    def remember(self, state: Array, actions: Array, ops: Ops = NUMPY) -> Array:
        """The next state, once the actions are chosen."""
        return None if state is None else ops.concat([state, encode_actions(ops, self.spec.env_spec.actions, actions)])

    def decide(
        self, features: Array, masks: Array = None, state: Array = None, ops: Ops = NUMPY
    ) -> tuple[Array, Array]:
        """The greedy actions, in the agent's terms, and the next state."""
        if self.spec.network.head == "random":
            self._random = self._random or np.random.default_rng()
            return random_actions(self.spec.env_spec.actions, self._random, len(features), masks), None
        outputs, state = self.outputs(features, state, ops)
        actions = self.spec.network.greedy(ops, outputs, masks)
        return actions, self.remember(state, actions, ops)

    def to_tree(self) -> Tree:
        spec = msgspec.json.encode(self.spec).decode()
        return {"spec": spec, "weights": self.weights, "env_steps": self.env_steps, **self.scaling._asdict()}

    @classmethod
    def from_tree(cls, tree: Tree) -> Policy:
        spec: PolicySpec = msgspec.json.decode(tree["spec"], type=PolicySpec)
        return cls(spec, tree["weights"], Scaling(tree["mean"], tree["scale"]), tree["env_steps"])

    @cached_property
    def _repeat(self) -> Repeat:
        spec = self.spec
        return Repeat(spec.env_spec.observations, spec.env_spec.actions, 1, spec.action_repeat, spec.history)

    @cached_property
    def _stack(self) -> FrameStack:
        return FrameStack(self.spec.env_spec.observations, 1, self.spec.frame_stack, self._repeat.views.shape[1])

    @cached_property
    def _decode(self) -> ActionDecoder:
        return ActionDecoder(self.spec.env_spec.actions)

    def _checked_mask(self, observation: Any, mask: Any) -> Any:
        if not self.spec.env_spec.actions.masked:
            if mask is not None:
                raise InputError("This policy was trained without action masks, so it takes none.")
        elif mask is None and (mask := mask_within(observation)) is None:
            raise InputError(
                "This policy was trained with action masks, so it needs one: policy(observation, mask=...), "
                'with env.unwrapped.action_masks() or info["action_mask"].'
            )
        return mask

    def _frames_of(self, observation: Any) -> np.ndarray | None:
        """The frames of a whole stack, if that is what the caller gave."""
        spec, frame = self.spec, self.spec.env_spec.observations.leaves[0]
        if (
            spec.takes_stacks
            and type(observation) is not Encoded
            and np.size(observation) == spec.inputs.slots * frame.size
        ):
            return np.reshape(observation, (-1, *frame.shape))
        return None

    def _newest_of(self, observation: Any) -> Any:
        return observation if (frames := self._frames_of(observation)) is None else frames[-1]

    def _show(self, observation: Any) -> None:
        """Bring the stack up to the decision that is due."""
        stack = self._stack
        if (frames := self._frames_of(observation)) is not None:
            encoder = ObservationEncoder(self.spec.env_spec.observations)
            for frame, row in zip(frames, stack.features[0], strict=True):
                encoder.write(frame, row)
            return
        stack.shift()
        stack.newest[:] = self._repeat.views
        if self._action is None:
            stack.begin_episode(0)
