"""The environment, and how the agent sees it."""

from typing import Annotated, Any, Literal

from gymdeck.engine.config.agents import NEURAL
from gymdeck.engine.config.sections.base import MAX_STEPS, Section, doc


class EnvSettings(Section, frozen=True):
    """The environment. Reward settings shape training only: every reported return is the environment's own."""

    role = "task"

    id: Annotated[str, doc("A registered id, package:Id, package.module:Name or file.py:Name.", in_trial=True)] = ""
    python: Annotated[
        str,
        doc(
            "The Python that runs it. Empty takes the active one if it has gymnasium or gym, else gymdeck's.",
            in_trial=True,
            editable=True,
        ),
    ] = ""
    kwargs: Annotated[
        dict[str, Any], doc("Keyword arguments for the environment.", specific_to=("env",), in_trial=True)
    ] = {}  # noqa: RUF012
    count: Annotated[
        int, doc("Parallel copies of the environment.", role="recipe", specific_to=("agent",), ge=1, le=1024)
    ] = 8
    processes: Annotated[
        int,
        doc(
            "Processes that step those copies; 0 chooses. Results do not depend on it.",
            role="bookkeeping",
            per_machine=True,
            ge=0,
            le=1024,
        ),
    ] = 0
    timeout: Annotated[
        float,
        doc(
            "Seconds after which a call to the environment counts as hung; 0 for 60, or 20 times the slowest so far.",
            role="bookkeeping",
            in_trial=True,
            ge=0,
            le=1e7,
        ),
    ] = 0.0
    max_episode_steps: Annotated[
        int,
        doc(
            "Time limit of an episode, in steps; 0 takes the environment's limit, or else 10,000.",
            specific_to=("env",),
            ge=0,
            le=10**7,
        ),
    ] = 0
    masks: Annotated[
        bool,
        doc("Follow its action masks. A new run turns this on if it finds masks.", in_trial=True, specific_to=("env",)),
    ] = False
    action_repeat: Annotated[int, doc("Environment steps that each decision lasts.", ge=1, le=1000)] = 1
    history: Annotated[
        bool, doc("Show the agent every observation of an action repeat, not only the last.", shapes_weights=True)
    ] = False
    frame_stack: Annotated[
        int, doc("Stack the observations of this many decisions.", shapes_weights=True, ge=1, le=64)
    ] = 1
    normalize: Annotated[
        bool,
        doc(
            "Normalise observations by their running mean and standard deviation.",
            role="recipe",
            specific_to=("agent",),
            shapes_weights=True,
        ),
    ] = True
    normalize_floor: Annotated[
        float,
        doc("Added to that deviation, so smaller variations count as noise.", role="recipe", ge=1e-30, le=1e6),
    ] = 1e-8
    image_shrink: Annotated[
        int,
        doc(
            "Downscale images by this factor; 0 brings their sides to at most 128 pixels.",
            role="recipe",
            in_trial=True,
            ge=0,
            le=64,
        ),
    ] = 0
    grey: Annotated[
        bool,
        doc("Convert images to greyscale, by averaging their channels.", role="recipe", shared=True, in_trial=True),
    ] = False
    reward_scale: Annotated[float, doc("Multiply rewards by this.", role="recipe", gt=0, le=1e6)] = 1.0
    normalize_rewards: Annotated[
        bool,
        doc(
            "Take any large offset from rewards and divide them by the running scale of returns.",
            role="recipe",
            agents=NEURAL,
            specific_to=("agent",),
            shapes_weights=True,
        ),
    ] = False
    penalty_horizon: Annotated[
        int,
        doc(
            "Decisions over which a negative reward that ends an episode ramps up from 0; 0 for no ramp.",
            role="recipe",
            ge=0,
            le=MAX_STEPS,
        ),
    ] = 0
    clip_rewards: Annotated[bool, doc("Clip each decision's reward to ±1.", role="recipe", shared=True)] = False
    falls: Annotated[
        Literal["none", "penalty", "termination"],
        doc(
            "What counts as a fall: nothing, ending on a reward of −100, or any termination.",
            role="recipe",
            shared=True,
            specific_to=("env",),
        ),
    ] = "none"
    fall_reward: Annotated[
        float | None,
        doc("Train on this in place of the reward for a fall.", role="recipe", shared=True, specific_to=("env",)),
    ] = None
    fall_reward_end: Annotated[
        float | None,
        doc("The value that fall_reward moves to, linearly.", role="recipe", shared=True, specific_to=("env",)),
    ] = None
    fall_reward_horizon: Annotated[
        int,
        doc(
            "Decisions until fall_reward reaches fall_reward_end.",
            role="recipe",
            shared=True,
            specific_to=("env",),
            ge=1,
            le=MAX_STEPS,
        ),
    ] = 100_000
    effort_cost: Annotated[
        float,
        doc(
            "Subtract this times a continuous action's L1 norm from each decision's reward.",
            role="recipe",
            shared=True,
            ge=0,
            le=1e6,
        ),
    ] = 0.0
    effort_cost_horizon: Annotated[
        int, doc("Decisions over which effort_cost ramps up from 0.", role="recipe", shared=True, ge=1, le=MAX_STEPS)
    ] = 1
