"""The algorithm, its networks and its exploration."""

from typing import Annotated, Literal

from msgspec import Meta

from gymdeck.engine.config.agents import ACTOR_CRITIC, LEARNING, NEURAL, OFF_POLICY
from gymdeck.engine.config.sections.base import MAX_STEPS, Schedule, Section, Widths, doc

_Size = Annotated[int, Meta(ge=1, le=1024)]
Convolutions = tuple[tuple[_Size, _Size, _Size], ...]
_ENTROPY = ("tqc", "sac")


class AgentSettings(Section, frozen=True):
    """The algorithm and its networks."""

    name: Annotated[str, doc("A built-in agent, or file.py:name for your own TFAgent.")] = ""
    gamma: Annotated[float, doc("Discount for each decision.", ge=0, le=1)] = 0.99
    learning_rate: Annotated[
        float, doc("Step size at the start of its schedule.", agents=LEARNING, live=True, gt=0, le=1)
    ] = 1e-3
    learning_rate_schedule: Annotated[Schedule, doc("How the step size falls.", agents=LEARNING)] = "constant"
    learning_rate_floor: Annotated[
        float, doc("The step size that it falls to.", agents=LEARNING, live=True, ge=0, le=1)
    ] = 0.0
    learning_rate_horizon: Annotated[
        int,
        doc(
            "The schedule's length in decisions (episodes if logarithmic).",
            agents=LEARNING,
            ge=1,
            le=MAX_STEPS,
        ),
    ] = 100_000
    critic_rate_factor: Annotated[
        float,
        doc("The critics' step size, as a multiple of learning_rate.", agents=ACTOR_CRITIC, gt=0, le=1000),
    ] = 1.0
    temperature_rate_factor: Annotated[
        float,
        doc("The temperature's step size, as a multiple of learning_rate.", agents=_ENTROPY, ge=0, le=1000),
    ] = 1.0
    adam_epsilon: Annotated[float, doc("Added to Adam's divisor.", agents=NEURAL, gt=0, le=1)] = 1e-7
    batch_size: Annotated[int, doc("Transitions in each update.", agents=NEURAL, ge=1, le=65536)] = 128
    n_step: Annotated[int, doc("Rewards summed before bootstrapping.", agents=OFF_POLICY, ge=1, le=100)] = 1
    layers: Annotated[Widths, doc("Widths of the hidden layers.", agents=NEURAL, max_length=16)] = (128, 128)
    critic_layers: Annotated[
        Widths,
        doc("The critics' hidden layers; empty for the same.", agents=(*ACTOR_CRITIC, "ppo"), max_length=16),
    ] = ()
    critic_observation_layers: Annotated[
        Widths, doc("Critic layers that see only the observation.", agents=ACTOR_CRITIC, max_length=16)
    ] = ()
    critic_action_layers: Annotated[
        Widths, doc("Critic layers that see only the action.", agents=ACTOR_CRITIC, max_length=16)
    ] = ()
    convolutions: Annotated[
        Convolutions,
        doc("[filters, kernel, stride] of each layer that reads an image.", agents=NEURAL, max_length=16),
    ] = ((16, 8, 4), (32, 4, 2))
    motion: Annotated[
        float,
        doc("Read a stack's older images as differences, times this; 0 reads them whole.", agents=NEURAL, ge=0, le=100),
    ] = 0.0
    activation: Annotated[Literal["relu", "elu", "tanh"], doc("Follows each hidden layer.", agents=NEURAL)] = "relu"
    initializer: Annotated[
        Literal["fan-in", "xavier"], doc("Scale of the uniform starting weights.", agents=NEURAL)
    ] = "fan-in"
    layer_norm: Annotated[
        bool,
        doc("Normalise the hidden layers of value networks.", agents=(*ACTOR_CRITIC, "naf", "dqn", "c51")),
    ] = False
    loss: Annotated[
        Literal["squared", "huber"], doc("Loss on the TD error.", agents=("sac", "td3", "ddpg", "naf", "dqn"))
    ] = "squared"
    huber_limit: Annotated[
        float,
        doc(
            "Where the Huber loss turns linear. A higher one gives rare, large errors their due.",
            agents=("tqc", "sac", "td3", "ddpg", "naf", "dqn"),
            gt=0,
            le=1e6,
        ),
    ] = 1.0
    gradient_clip: Annotated[float, doc("Largest gradient norm; 0 for no limit.", agents=NEURAL, ge=0)] = 0.0
    tau: Annotated[float, doc("How far target networks move each time.", agents=OFF_POLICY, gt=0, le=1)] = 0.005
    target_period: Annotated[
        int,
        doc("Updates (in td3, of the actor) between moves of the target networks.", agents=OFF_POLICY, ge=1, le=10**7),
    ] = 1
    actor_period: Annotated[int, doc("Critic updates for each actor update.", agents=("tqc", "td3"), ge=1, le=100)] = 1
    average: Annotated[
        float,
        doc(
            "Evaluator a running average of the policy's weights, with this rate per update; 0 for none.",
            agents=NEURAL,
            ge=0,
            le=1,
        ),
    ] = 0.0
    temperature: Annotated[float, doc("Starting weight of the entropy bonus.", agents=_ENTROPY, gt=0, le=1000)] = 1.0
    target_entropy: Annotated[float, doc("Entropy to keep, per action dimension.", agents=_ENTROPY)] = -1.0
    critics: Annotated[int, doc("Number of critics.", agents=("tqc",), ge=1, le=20)] = 2
    quantiles: Annotated[int, doc("Quantiles that each critic predicts.", agents=("tqc",), ge=1, le=200)] = 10
    dropped_quantiles: Annotated[
        int, doc("Top quantiles left out of the target, per critic.", agents=("tqc",), ge=0, le=199)
    ] = 1
    target_noise: Annotated[float, doc("Deviation of the noise on target actions.", agents=("td3",), ge=0, le=2)] = 0.2
    double: Annotated[bool, doc("Choose the target's action with the online network.", agents=("dqn",))] = False
    dueling: Annotated[bool, doc("Split Q into a value and advantages.", agents=("dqn",))] = False
    atoms: Annotated[int, doc("Points of the return distribution.", agents=("c51",), ge=2, le=1001)] = 51
    min_value: Annotated[float, doc("The lowest of those points.", agents=("c51",))] = -10.0
    max_value: Annotated[float, doc("The highest of those points.", agents=("c51",))] = 10.0
    widen_support: Annotated[
        bool, doc("Move those two apart when returns fall outside them, instead of clipping.", agents=("c51",))
    ] = False


class ExploreSettings(Section, frozen=True):
    """Randomness in training actions. The kinds combine; noise is in units of half the action range."""

    agents = LEARNING

    epsilon: Annotated[float, doc("Chance of a random action, at the start.", live=True, ge=0, le=1)] = 0.0
    epsilon_schedule: Annotated[Schedule, doc("How that chance falls.")] = "constant"
    epsilon_floor: Annotated[float, doc("The chance that it falls to.", live=True, ge=0, le=1)] = 0.0
    epsilon_horizon: Annotated[
        int, doc("The schedule's length in decisions (episodes if logarithmic).", ge=1, le=MAX_STEPS)
    ] = 100_000
    gaussian: Annotated[float, doc("Deviation of Gaussian noise on continuous actions.", live=True, ge=0, le=10)] = 0.0
    uniform: Annotated[float, doc("Half-width of uniform noise on continuous actions.", live=True, ge=0, le=10)] = 0.0
    ou_deviation: Annotated[float, doc("Deviation of Ornstein-Uhlenbeck noise.", live=True, ge=0, le=10)] = 0.0
    ou_damping: Annotated[float, doc("How fast that noise returns to zero.", ge=0, le=1)] = 0.15
