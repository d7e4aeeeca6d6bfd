"""The environment, and how the agent sees it."""

from typing import Annotated, Any, Literal

from gymdeck.engine.config.sections.base import MAX_STEPS, Section, doc


class EnvSettings(Section, frozen=True):
    """The task. Reward settings shape training only: every reported return is the environment's own."""

    id: Annotated[str, doc("A registered id, package:Id, package.module:Name or file.py:Name.")] = ""
    python: Annotated[
        str, doc("The Python that runs it. Empty takes the active one if it has gymnasium or gym, else gymdeck's.")
    ] = ""
    kwargs: Annotated[dict[str, Any], doc("Keyword arguments for the environment.")] = {}  # noqa: RUF012
    count: Annotated[int, doc("Environments stepped together.", ge=1, le=1024)] = 8
    processes: Annotated[
        int, doc("Processes that share those copies; 0 chooses. Results do not depend on it.", ge=0, le=1024)
    ] = 0
    timeout: Annotated[
        float, doc("Seconds after which a call counts as hung; 0 for 60, or 20 times the slowest so far.", ge=0, le=1e7)
    ] = 0.0
    max_episode_steps: Annotated[
        int, doc("Steps before a time-out; 0 takes the environment's limit, or else 10,000.", ge=0, le=10**7)
    ] = 0
    action_repeat: Annotated[int, doc("Environment steps that each decision lasts.", ge=1, le=1000)] = 1
    history: Annotated[bool, doc("Show the agent every observation of a repeat, not only the last.")] = False
    frame_stack: Annotated[int, doc("Show the agent what it saw at this many decisions.", ge=1, le=64)] = 1
    normalize: Annotated[bool, doc("Scale observations by their running mean and deviation.")] = True
    image_shrink: Annotated[
        int, doc("Divide an image's sides by this; 0 brings them to at most 128 pixels.", ge=0, le=64)
    ] = 0
    grey: Annotated[bool, doc("Average an image's colour channels.")] = False
    reward_scale: Annotated[float, doc("Multiply rewards by this.", gt=0, le=1e6)] = 1.0
    clip_rewards: Annotated[bool, doc("Clip each decision's reward to ±1.")] = False
    falls: Annotated[
        Literal["none", "penalty", "termination"],
        doc("What counts as a fall: nothing, ending on a reward of −100, or any ending but a time-out."),
    ] = "none"
    fall_reward: Annotated[float | None, doc("Train on this in place of the reward for a fall.")] = None
    fall_reward_end: Annotated[float | None, doc("The value that fall_reward moves to, linearly.")] = None
    fall_reward_horizon: Annotated[int, doc("Decisions until it gets there.", ge=1, le=MAX_STEPS)] = 100_000
    effort_cost: Annotated[
        float, doc("Take this times the sum of a continuous action's sizes from each decision's reward.", ge=0, le=1e6)
    ] = 0.0
    effort_cost_horizon: Annotated[int, doc("Decisions over which it rises from nothing.", ge=1, le=MAX_STEPS)] = 1
