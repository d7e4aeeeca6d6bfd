"""How often a run collects, learns and evaluates."""

from typing import Annotated, Any

from msgspec import Meta

from gymdeck.engine.config.agents import LEARNING, OFF_POLICY
from gymdeck.engine.config.sections.base import MAX_STEPS, Section, doc


class TrainSettings(Section, frozen=True):
    """Training goes in rounds: some decisions in every environment, and one call to the learner."""

    role = "recipe"
    specific_to = ("agent",)

    collect_steps: Annotated[int, doc("Decisions in each environment per round.", agents=LEARNING, ge=1, le=65536)] = 8
    updates_per_decision: Annotated[
        float,
        doc(
            "Gradient updates for each decision collected (the update-to-data ratio).", agents=OFF_POLICY, gt=0, le=100
        ),
    ] = 1.0
    overlap: Annotated[
        bool, doc("Collect while learning, with weights that are one round older.", agents=OFF_POLICY)
    ] = True


class ReplaySettings(Section, frozen=True):
    """The replay buffer."""

    role = "recipe"
    specific_to = ("agent",)
    agents = OFF_POLICY

    capacity: Annotated[int, doc("Size of the buffer, in decisions.", ge=1, le=MAX_STEPS)] = 200_000
    warmup: Annotated[int, doc("Random decisions before learning starts.", ge=0, le=MAX_STEPS)] = 1000
    hindsight: Annotated[
        bool,
        doc(
            "Hindsight experience replay. A new run turns it on if the task has goals.",
            specific_to=("env", "agent"),
            shapes_weights=True,
        ),
    ] = False
    hindsight_share: Annotated[
        float, doc("The share of each batch whose goal is replaced in hindsight.", gt=0, le=1)
    ] = 0.8


class EvalSettings(Section, frozen=True):
    """Evaluation of the greedy policy, on separate environments and seeds."""

    role = "task"

    every: Annotated[
        int, doc("Environment steps between evaluations; 0 for never.", role="recipe", shared=True, ge=0, le=MAX_STEPS)
    ] = 10_000
    spacing: Annotated[
        float,
        doc(
            "Skip evaluations until training has made this many steps for each of theirs; 0 skips none.",
            role="recipe",
            ge=0,
            le=1e6,
        ),
    ] = 0.0
    episodes: Annotated[
        int, doc("Episodes in each evaluation, the same ones each time.", role="recipe", shared=True, ge=1, le=10**6)
    ] = 10
    kwargs: Annotated[
        dict[str, Any],
        doc("Keyword arguments for evaluation's environment, on top of env.kwargs.", specific_to=("env",)),
    ] = {}  # noqa: RUF012
    seed: Annotated[int, doc("Chooses the evaluation episodes, together with run.seed.", ge=0, lt=2**32)] = 0
    at_start: Annotated[bool, doc("Also evaluate before any training.")] = False
    lag: Annotated[
        float,
        doc(
            "How long training may continue during an evaluation, as a fraction of eval.every.",
            role="recipe",
            shared=True,
            ge=0,
            le=1,
        ),
    ] = 1.0
    action_repeat: Annotated[
        int, doc("Action repeat of the evaluated and saved policy; 0 for the same as in training.", ge=0, le=1000)
    ] = 0
    other_repeats: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=1000)], ...],
        doc(
            "More action repeats, which evaluations try in turn. The best policy keeps the one it scored with.",
            max_length=16,
        ),
    ] = ()
    max_episode_steps: Annotated[
        int,
        doc(
            "Time limit of the evaluated and saved policy; 0 for the same as in training.",
            specific_to=("env",),
            ge=0,
            le=10**7,
        ),
    ] = 0
    target: Annotated[float | None, doc("The mean return that counts as solved.", specific_to=("env",))] = None
    target_episodes: Annotated[
        int,
        doc(
            "Minimum number of new episodes in the check that a policy has reached the target.",
            specific_to=("env",),
            ge=1,
            le=10**6,
        ),
    ] = 100
    margin: Annotated[
        float, doc("How far the mean of that check must exceed the target.", specific_to=("env",), ge=0)
    ] = 0.0
