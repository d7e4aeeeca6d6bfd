"""The algorithm, its networks and its exploration."""

from typing import Annotated, Literal

from msgspec import Meta

from gymdeck.engine.config.agents import (
    CUSTOM,
    LEARNING,
    NEURAL,
    NEURAL_OFF_POLICY,
    OFF_POLICY,
    WITH_CRITICS,
    WITH_Q_CRITICS,
    having,
)
from gymdeck.engine.config.sections.base import MAX_STEPS, Schedule, Section, Widths, doc

_Size = Annotated[int, Meta(ge=1, le=1024)]
Convolutions = tuple[tuple[_Size, _Size, _Size], ...]
_BATCHED = tuple(kind for kind in LEARNING if kind in (*NEURAL, *OFF_POLICY))
_WITH_LAYER_NORM = tuple(kind for kind in NEURAL_OFF_POLICY if kind != CUSTOM)


class AgentSettings(Section, frozen=True):
    """The algorithm and its networks."""

    role = "recipe"
    specific_to = ("agent",)

    name: Annotated[str, doc("A built-in agent, or file.py:name for your own TFAgent.", shapes_weights=True)] = ""
    rule: Annotated[
        str, doc("The function that a baseline plays. `gymdeck baseline` sets it.", agents=("random",), in_trial=True)
    ] = ""
    gamma: Annotated[float, doc("Discount factor, per decision.", specific_to=(), ge=0, le=1)] = 0.99
    learning_rate: Annotated[
        float, doc("Learning rate at the start of its schedule.", agents=LEARNING, live=True, gt=0, le=1)
    ] = 1e-3
    learning_rate_schedule: Annotated[Schedule, doc("How the learning rate decays.", agents=LEARNING)] = "constant"
    learning_rate_floor: Annotated[
        float, doc("The learning rate at the end of its schedule.", agents=LEARNING, live=True, ge=0, le=1)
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
        doc("The critics' learning rate, as a multiple of learning_rate.", agents=WITH_Q_CRITICS, gt=0, le=1000),
    ] = 1.0
    temperature_rate_factor: Annotated[
        float,
        doc(
            "The temperature's learning rate, as a multiple of learning_rate.", agents=having("entropy"), ge=0, le=1000
        ),
    ] = 1.0
    adam_epsilon: Annotated[float, doc("Adam's epsilon, for numerical stability.", agents=NEURAL, gt=0, le=1)] = 1e-7
    memory: Annotated[
        int,
        doc(
            "Recurrent units that remember the episode; 0 for none.",
            agents=having("memory"),
            shapes_weights=True,
            ge=0,
            le=4096,
        ),
    ] = 0
    sequence_length: Annotated[
        int,
        doc("With memory: the decisions in each sequence that is trained on.", agents=having("memory"), ge=2, le=1024),
    ] = 16
    batch_size: Annotated[int, doc("Transitions in each update.", agents=_BATCHED, ge=1, le=65536)] = 128
    n_step: Annotated[int, doc("Length of n-step returns, in decisions.", agents=OFF_POLICY, ge=1, le=100)] = 1
    layers: Annotated[
        Widths, doc("Widths of the hidden layers.", shapes_weights=True, agents=NEURAL, max_length=16)
    ] = (128, 128)
    critic_layers: Annotated[
        Widths,
        doc(
            "The critics' hidden layers; empty for the same as agent.layers.",
            agents=WITH_CRITICS,
            shapes_weights=True,
            max_length=16,
        ),
    ] = ()
    critic_observation_layers: Annotated[
        Widths,
        doc("Critic layers that see only the observation.", shapes_weights=True, agents=WITH_Q_CRITICS, max_length=16),
    ] = ()
    critic_action_layers: Annotated[
        Widths,
        doc("Critic layers that see only the action.", shapes_weights=True, agents=WITH_Q_CRITICS, max_length=16),
    ] = ()
    convolutions: Annotated[
        Convolutions,
        doc(
            "[filters, kernel, stride] of each convolutional layer, for images.",
            shapes_weights=True,
            agents=NEURAL,
            max_length=16,
        ),
    ] = ((16, 8, 4), (32, 4, 2))
    grid_convolutions: Annotated[
        Convolutions,
        doc(
            "The same for a small grid, such as a board; empty to read it as a flat list.",
            agents=NEURAL,
            shapes_weights=True,
            max_length=16,
        ),
    ] = ()
    motion: Annotated[
        float,
        doc(
            "Replace a stack's older frames by frame differences, scaled by this; 0 keeps the frames.",
            shapes_weights=True,
            agents=NEURAL,
            ge=0,
            le=100,
        ),
    ] = 0.0
    activation: Annotated[
        Literal["relu", "elu", "tanh"],
        doc("Activation function of the hidden layers.", shapes_weights=True, agents=NEURAL),
    ] = "relu"
    initializer: Annotated[
        Literal["fan-in", "xavier"], doc("How the uniform initial weights are scaled.", agents=NEURAL)
    ] = "fan-in"
    layer_norm: Annotated[
        bool,
        doc("Use layer normalisation in value networks.", agents=_WITH_LAYER_NORM, shapes_weights=True),
    ] = False
    loss: Annotated[Literal["squared", "huber"], doc("Loss on the TD error.", agents=having("td_loss"))] = "squared"
    huber_limit: Annotated[
        float,
        doc(
            "The Huber loss's delta, where it turns linear. A higher one gives large errors more weight.",
            agents=having("td_loss", "quantiles"),
            gt=0,
            le=1e6,
        ),
    ] = 1.0
    gradient_clip: Annotated[
        float, doc("Clip the gradient's norm to this; 0 for no clipping.", agents=NEURAL, ge=0)
    ] = 0.0
    tau: Annotated[
        float,
        doc("Soft update rate of the target networks; 1 copies the weights.", agents=NEURAL_OFF_POLICY, gt=0, le=1),
    ] = 0.005
    target_period: Annotated[
        int,
        doc(
            "Updates (in td3, actor updates) between target network updates.", agents=NEURAL_OFF_POLICY, ge=1, le=10**7
        ),
    ] = 1
    actor_period: Annotated[
        int, doc("Critic updates for each actor update.", agents=having("delayed_actor"), ge=1, le=100)
    ] = 1
    average: Annotated[
        float,
        doc(
            "Evaluate a moving average of the policy's weights, with this rate per update; 0 for none.",
            agents=NEURAL,
            ge=0,
            le=1,
        ),
    ] = 0.0
    temperature: Annotated[float, doc("Initial entropy coefficient.", agents=having("entropy"), gt=0, le=1000)] = 1.0
    target_entropy: Annotated[float, doc("Target entropy, per action dimension.", agents=having("entropy"))] = -1.0
    critics: Annotated[int, doc("Number of critics.", agents=having("quantiles"), shapes_weights=True, ge=1, le=20)] = 2
    quantiles: Annotated[
        int, doc("Quantiles that each critic predicts.", agents=having("quantiles"), shapes_weights=True, ge=1, le=200)
    ] = 10
    dropped_quantiles: Annotated[
        int, doc("Top quantiles left out of the target, per critic.", agents=having("quantiles"), ge=0, le=199)
    ] = 1
    target_noise: Annotated[
        float,
        doc("Standard deviation of the target policy smoothing noise.", agents=having("target_noise"), ge=0, le=2),
    ] = 0.2
    double: Annotated[
        bool, doc("Double Q-learning: the online network chooses the target's action.", agents=having("double_q"))
    ] = False
    dueling: Annotated[
        bool,
        doc(
            "Dueling network: split Q into a state value and advantages.", agents=having("dueling"), shapes_weights=True
        ),
    ] = False
    atoms: Annotated[
        int,
        doc(
            "Atoms in the support of the return distribution.",
            agents=having("atoms"),
            shapes_weights=True,
            ge=2,
            le=1001,
        ),
    ] = 51
    min_value: Annotated[float, doc("Lower end of the support.", agents=having("atoms"), shapes_weights=True)] = -10.0
    max_value: Annotated[float, doc("Upper end of the support.", agents=having("atoms"), shapes_weights=True)] = 10.0
    widen_support: Annotated[
        bool, doc("Widen the support when returns fall outside it, instead of clipping them.", agents=having("atoms"))
    ] = False


class ExploreSettings(Section, frozen=True):
    """Exploration during training. The kinds can be combined. Noise is in units of half the action range."""

    role = "recipe"
    specific_to = ("agent",)
    agents = LEARNING

    epsilon: Annotated[
        float, doc("Probability of a random action, at the start of its schedule.", live=True, ge=0, le=1)
    ] = 0.0
    epsilon_schedule: Annotated[Schedule, doc("How epsilon decays.")] = "constant"
    epsilon_floor: Annotated[float, doc("Epsilon at the end of its schedule.", live=True, ge=0, le=1)] = 0.0
    epsilon_horizon: Annotated[
        int, doc("The schedule's length in decisions (episodes if logarithmic).", ge=1, le=MAX_STEPS)
    ] = 100_000
    hold: Annotated[
        int,
        doc("The most decisions that a random action lasts, in the warm-up too. Not with masks.", ge=1, le=10**5),
    ] = 1
    until_reward: Annotated[
        bool,
        doc("Act at random for as long as all rewards have been the same.", agents=(*OFF_POLICY, *having("table"))),
    ] = False
    gaussian: Annotated[
        float, doc("Standard deviation of Gaussian noise on continuous actions.", live=True, ge=0, le=10)
    ] = 0.0
    uniform: Annotated[float, doc("Half-width of uniform noise on continuous actions.", live=True, ge=0, le=10)] = 0.0
    ou_deviation: Annotated[float, doc("Standard deviation of Ornstein-Uhlenbeck noise.", live=True, ge=0, le=10)] = 0.0
    ou_damping: Annotated[float, doc("Mean reversion rate (theta) of Ornstein-Uhlenbeck noise.", ge=0, le=1)] = 0.15
