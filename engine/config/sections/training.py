"""The rhythm of collecting, learning and evaluating."""

from typing import Annotated

from msgspec import Meta

from gymdeck.engine.config.agents import LEARNING, OFF_POLICY
from gymdeck.engine.config.sections.base import MAX_STEPS, Section, doc


class TrainSettings(Section, frozen=True):
    """Training goes in rounds: some decisions in every environment, and one call to the learner."""

    collect_steps: Annotated[int, doc("Decisions in each environment per round.", agents=LEARNING, ge=1, le=65536)] = 8
    updates_per_decision: Annotated[
        float, doc("Updates for each decision collected.", agents=OFF_POLICY, gt=0, le=100)
    ] = 1.0
    overlap: Annotated[
        bool, doc("Collect while learning, with weights that are one round older.", agents=OFF_POLICY)
    ] = True


class ReplaySettings(Section, frozen=True):
    """The store of past decisions."""

    agents = OFF_POLICY

    capacity: Annotated[int, doc("Decisions to keep.", ge=1, le=MAX_STEPS)] = 200_000
    warmup: Annotated[int, doc("Random decisions before learning starts.", ge=0, le=MAX_STEPS)] = 1000


class EvalSettings(Section, frozen=True):
    """Judging the greedy policy, on environments and seeds of its own."""

    every: Annotated[int, doc("Environment steps between evaluations; 0 for never.", ge=0, le=MAX_STEPS)] = 10_000
    episodes: Annotated[int, doc("Episodes in each evaluation, the same ones each time.", ge=1, le=10**6)] = 10
    seed: Annotated[int, doc("Chooses the evaluation episodes, together with run.seed.", ge=0, lt=2**32)] = 0
    at_start: Annotated[bool, doc("Also evaluate before any training.")] = False
    lag: Annotated[
        float,
        doc("How long training goes on before it needs the result, as a share of eval.every.", ge=0, le=1),
    ] = 1.0
    action_repeat: Annotated[
        int, doc("Action repeat of the saved policy; 0 for the same as in training.", ge=0, le=1000)
    ] = 0
    other_repeats: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=1000)], ...],
        doc("Evaluations take turns between that repeat and these. The best policy keeps its own.", max_length=16),
    ] = ()
    max_episode_steps: Annotated[
        int, doc("The saved policy's time limit; 0 for the same as in training.", ge=0, le=10**7)
    ] = 0
    target: Annotated[float | None, doc("The mean return that counts as solved.")] = None
    target_episodes: Annotated[int, doc("The fewest new episodes that prove a policy solved.", ge=1, le=10**6)] = 100
    margin: Annotated[float, doc("The least by which their mean must beat the target.", ge=0)] = 0.0
