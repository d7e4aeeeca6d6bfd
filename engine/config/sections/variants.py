"""Settings of NAF and PPO, and the options for off-policy agents."""

from typing import Annotated, Literal

from gymdeck.engine.config.agents import NEURAL_OFF_POLICY, having
from gymdeck.engine.config.sections.agent import Convolutions
from gymdeck.engine.config.sections.base import MAX_STEPS, Section, Widths, doc


class NafSettings(Section, frozen=True):
    """NAF's heads. Its shared trunk is agent.layers."""

    role = "recipe"
    specific_to = ("agent",)
    agents = having("naf")

    value_layers: Annotated[Widths, doc("Hidden layers of the value, V.", shapes_weights=True, max_length=16)] = (64,)
    matrix_layers: Annotated[
        Widths, doc("Hidden layers of the advantage's matrix, L.", shapes_weights=True, max_length=16)
    ] = (64,)
    policy_layers: Annotated[
        Widths, doc("Hidden layers of the best action, μ.", shapes_weights=True, max_length=16)
    ] = (64,)
    value_dropout: Annotated[float, doc("Dropout rate in V's hidden layers.", ge=0, lt=1)] = 0.0
    matrix_dropout: Annotated[float, doc("Dropout rate in L's hidden layers.", ge=0, lt=1)] = 0.0
    policy_dropout: Annotated[float, doc("Dropout rate in μ's hidden layers.", ge=0, lt=1)] = 0.0
    policy_on_trunk: Annotated[
        bool, doc("Whether μ's input is the trunk's output, or else the observation.", shapes_weights=True)
    ] = True
    policy: Annotated[
        Literal["deterministic", "normal"],
        doc(
            "normal: μ is drawn from a learned Normal distribution in training, and is its mean in evaluation.",
            shapes_weights=True,
        ),
    ] = "deterministic"
    action_cost: Annotated[
        float, doc("In training, subtract this times the action's squared L2 norm from each scaled reward.", ge=0)
    ] = 0.0
    action_cost_horizon: Annotated[int, doc("Updates over which action_cost ramps up from 0.", ge=1, le=MAX_STEPS)] = 1
    convolutions: Annotated[
        Convolutions,
        doc(
            "[filters, kernel, stride] of 1-D layers that begin the trunk. They slide over time if there "
            "is "
            "history or a frame stack, and otherwise along the observation.",
            shapes_weights=True,
            max_length=16,
        ),
    ] = ()


class PpoSettings(Section, frozen=True):
    """Proximal policy optimisation. A rollout is train.collect_steps decisions in each environment."""

    role = "recipe"
    specific_to = ("agent",)
    agents = having("ppo")

    epochs: Annotated[int, doc("Passes over each rollout.", ge=1, le=1000)] = 10
    clip: Annotated[float, doc("Clip range of the probability ratio.", gt=0, le=10)] = 0.2
    gae_lambda: Annotated[float, doc("Lambda of generalised advantage estimation.", ge=0, le=1)] = 0.95
    entropy: Annotated[float, doc("Entropy coefficient.", ge=0, le=100)] = 0.0
    deviation: Annotated[float, doc("Initial standard deviation of continuous actions.", ge=0.001, le=5)] = 0.6
    normalize_rewards: Annotated[bool, doc("Normalise rewards by the running scale of the discounted return.")] = True


class ImaginationSettings(Section, frozen=True):
    """Extra training data from a learned model of the environment."""

    role = "recipe"
    agents = NEURAL_OFF_POLICY

    updates: Annotated[int, doc("Updates on imagined steps for each real one; 0 for none.", ge=0, le=100)] = 0
    horizon: Annotated[int, doc("Decisions in each imagined rollout.", ge=1, le=100)] = 5
    noise: Annotated[
        float,
        doc(
            "Standard deviation of the noise on imagined actions; if discrete, the probability of a random one.",
            ge=0,
            le=1,
        ),
    ] = 0.5
    layers: Annotated[Widths, doc("Hidden layers of the model.", shapes_weights=True, max_length=16)] = (64, 64)
    learning_rate: Annotated[float, doc("The model's learning rate.", gt=0, le=1)] = 3e-3


class SafetySettings(Section, frozen=True):
    """Handing control to a safe policy where a fall looks likely."""

    role = "recipe"
    agents = NEURAL_OFF_POLICY

    policy: Annotated[str, doc("RUN or RUN:CHECKPOINT whose policy acts where the risk is high; empty for none.")] = ""
    learn_risk: Annotated[
        bool, doc("Learn the risk even with no safe policy, for a later run to take over with --from.")
    ] = False
    threshold: Annotated[float, doc("The safe policy acts where the risk is at least this.", ge=0, le=1)] = 0.05
    share: Annotated[
        float,
        doc(
            "Adapt the threshold so that the safe policy makes this fraction of decisions; 0 leaves it fixed.",
            ge=0,
            lt=1,
        ),
    ] = 0.0
    share_horizon: Annotated[
        int, doc("Decisions over which that fraction decays to 0; 0 keeps it constant.", ge=0, le=MAX_STEPS)
    ] = 0
    discount: Annotated[float, doc("Discount factor of the risk, per decision until the fall.", ge=0, lt=1)] = 0.9
    layers: Annotated[Widths, doc("Hidden layers of the risk network.", shapes_weights=True, max_length=16)] = (64, 64)
    learning_rate: Annotated[
        float, doc("The risk network's learning rate; 0 freezes the one loaded by --from.", ge=0, le=1)
    ] = 1e-3

    @property
    def estimates_risk(self) -> bool:
        return self.learn_risk or bool(self.policy)
