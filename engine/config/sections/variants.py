"""Settings of NAF and PPO, and the options for off-policy agents."""

from typing import Annotated, Literal

from gymdeck.engine.config.agents import OFF_POLICY
from gymdeck.engine.config.sections.agent import Convolutions
from gymdeck.engine.config.sections.base import MAX_STEPS, Section, Widths, doc


class NafSettings(Section, frozen=True):
    """NAF's heads. Its shared trunk is agent.layers."""

    agents = ("naf",)

    value_layers: Annotated[Widths, doc("Hidden layers of the value, V.", max_length=16)] = (64,)
    matrix_layers: Annotated[Widths, doc("Hidden layers of the advantage's matrix, L.", max_length=16)] = (64,)
    policy_layers: Annotated[Widths, doc("Hidden layers of the best action, μ.", max_length=16)] = (64,)
    value_dropout: Annotated[float, doc("Share of V's hidden units dropped in an update.", ge=0, lt=1)] = 0.0
    matrix_dropout: Annotated[float, doc("Share of L's hidden units dropped in an update.", ge=0, lt=1)] = 0.0
    policy_dropout: Annotated[float, doc("Share of μ's hidden units dropped in an update.", ge=0, lt=1)] = 0.0
    policy_on_trunk: Annotated[bool, doc("Whether μ reads the trunk, or the observation itself.")] = True
    policy: Annotated[
        Literal["deterministic", "normal"],
        doc("normal: μ is drawn from a learned Normal distribution in training, and is its mean in evaluation."),
    ] = "deterministic"
    action_cost: Annotated[
        float, doc("In training, take this times the action's squared length from each scaled reward.", ge=0)
    ] = 0.0
    action_cost_horizon: Annotated[int, doc("Updates over which that cost rises from nothing.", ge=1, le=MAX_STEPS)] = 1
    convolutions: Annotated[
        Convolutions,
        doc(
            "[filters, kernel, stride] of 1-D layers that begin the trunk. They slide over time if there is "
            "history or a frame stack, and otherwise along the observation.",
            max_length=16,
        ),
    ] = ()


class PpoSettings(Section, frozen=True):
    """Proximal policy optimisation. A rollout is train.collect_steps decisions in each environment."""

    agents = ("ppo",)

    epochs: Annotated[int, doc("Passes over each rollout.", ge=1, le=1000)] = 10
    clip: Annotated[float, doc("How far an action's probability ratio may pay off, from 1.", gt=0, le=10)] = 0.2
    gae_lambda: Annotated[float, doc("Weight of later TD errors in an advantage.", ge=0, le=1)] = 0.95
    entropy: Annotated[float, doc("Weight of the entropy bonus.", ge=0, le=100)] = 0.0
    deviation: Annotated[float, doc("Starting deviation of continuous actions.", ge=0.001, le=5)] = 0.6
    normalize_rewards: Annotated[bool, doc("Divide rewards by the running size of their discounted sums.")] = True


class ImaginationSettings(Section, frozen=True):
    """Extra training data from a learned model of the environment."""

    agents = OFF_POLICY

    updates: Annotated[int, doc("Updates on imagined steps for each real one; 0 for none.", ge=0, le=100)] = 0
    horizon: Annotated[int, doc("Decisions in each imagined rollout.", ge=1, le=100)] = 5
    noise: Annotated[
        float, doc("Deviation of the noise on imagined actions, or if discrete the chance of a random one.", ge=0, le=1)
    ] = 0.5
    layers: Annotated[Widths, doc("Hidden layers of the model.", max_length=16)] = (64, 64)
    learning_rate: Annotated[float, doc("The model's step size.", gt=0, le=1)] = 3e-3


class SafetySettings(Section, frozen=True):
    """Handing control to a safe policy where a fall looks likely."""

    agents = OFF_POLICY

    policy: Annotated[str, doc("RUN or RUN:CHECKPOINT whose policy acts where the risk is high; empty for none.")] = ""
    learn_risk: Annotated[
        bool, doc("Learn the risk even with no safe policy, for a later run to take over with --from.")
    ] = False
    threshold: Annotated[float, doc("The risk from which the safe policy acts.", ge=0, le=1)] = 0.05
    share: Annotated[
        float,
        doc("Move the threshold so that the safe policy makes this share of decisions; 0 leaves it fixed.", ge=0, lt=1),
    ] = 0.0
    share_horizon: Annotated[
        int, doc("Decisions over which that share falls to nothing; 0 keeps it.", ge=0, le=MAX_STEPS)
    ] = 0
    discount: Annotated[float, doc("A fall counts this much less for each decision until it.", ge=0, lt=1)] = 0.9
    layers: Annotated[Widths, doc("Hidden layers of the risk network.", max_length=16)] = (64, 64)
    learning_rate: Annotated[float, doc("The risk network's step size; 0 keeps what --from gave.", ge=0, le=1)] = 1e-3

    @property
    def estimates_risk(self) -> bool:
        return self.learn_risk or bool(self.policy)
