"""Budgets, resources and record keeping."""

from typing import Annotated, Literal

from gymdeck.engine.config.agents import NEURAL
from gymdeck.engine.config.sections.base import MAX_STEPS, Section, doc


class About(Section, frozen=True):
    """What a preset is for. None of this changes training."""

    role = "bookkeeping"
    specific_to = ("env", "agent")

    description: Annotated[str, doc("One line for the list of presets.")] = ""
    family: Annotated[str, doc("The heading that the preset is listed under.")] = "yours"
    typical_time: Annotated[str, doc("How long it usually takes on two cores, in words.")] = ""


class RunSettings(Section, frozen=True):
    """When a run ends, and what it may use. It ends when solved, or as soon as any budget is used up."""

    role = "task"

    seed: Annotated[int, doc("Seed of every random stream.", role="recipe", ge=0, lt=2**32)] = 0
    steps: Annotated[int, doc("Budget in environment steps; 0 for none.", editable=True, ge=0, le=MAX_STEPS)] = 0
    episodes: Annotated[int, doc("Budget in training episodes; 0 for none.", editable=True, ge=0, le=MAX_STEPS)] = 0
    minutes: Annotated[
        float, doc("Budget in minutes, with start-up and without pauses; 0 for none.", editable=True, ge=0, le=1e7)
    ] = 0.0
    patience: Annotated[
        int,
        doc(
            "End when evaluations have not improved for this many steps, nor for half of the run; 0 for never.",
            role="recipe",
            shared=True,
            editable=True,
            ge=0,
            le=MAX_STEPS,
        ),
    ] = 0
    counts_decisions: Annotated[
        bool, doc("Multiply the preset's run.steps, eval.every and log.every by env.action_repeat.", role="recipe")
    ] = False
    stop_when_solved: Annotated[
        bool, doc("End as soon as a policy passes the check of eval.target.", editable=True)
    ] = True
    final_video: Annotated[bool, doc("End by recording three episodes to final.mp4.", role="bookkeeping")] = False
    threads: Annotated[
        int,
        doc(
            "Cores the run may keep busy; 0 picks two, or more where env.processes need them.",
            role="recipe",
            per_machine=True,
            editable=True,
            ge=0,
            le=256,
        ),
    ] = 0
    learner_threads: Annotated[
        int,
        doc(
            "Threads within one update; 0 picks by network size.",
            role="recipe",
            per_machine=True,
            editable=True,
            agents=NEURAL,
            ge=0,
            le=256,
        ),
    ] = 0
    mode: Annotated[
        Literal["auto", "xla", "graph", "eager"],
        doc(
            "How TensorFlow runs updates. auto: graph for images and for heavy updates, else xla. eager is "
            "for debugging.",
            role="recipe",
            per_machine=True,
            agents=NEURAL,
        ),
    ] = "auto"
    precision: Annotated[
        Literal["float32", "bfloat16", "auto"],
        doc(
            "Precision of matrix multiplications in updates. auto: bfloat16 if the processor has it.",
            role="recipe",
            per_machine=True,
            agents=NEURAL,
        ),
    ] = "float32"
    checkpoint_seconds: Annotated[
        float, doc("Seconds between automatic checkpoints.", role="bookkeeping", gt=0, le=86400)
    ] = 30.0
    keep_checkpoints: Annotated[int, doc("Automatic checkpoints to keep.", role="bookkeeping", ge=2, le=10_000)] = 3
    start_from: Annotated[str, doc("RUN or RUN:CHECKPOINT whose weights this run starts with.")] = ""


class LogSettings(Section, frozen=True):
    """What goes to the run's tables and to TensorBoard."""

    role = "bookkeeping"

    every: Annotated[int, doc("Environment steps between rows of metrics.", ge=1, le=MAX_STEPS)] = 1000
    print_every: Annotated[int, doc("Rows of metrics for each line in the log.", ge=1, le=10**6)] = 5
    summaries: Annotated[
        tuple[Literal["weights", "gradients", "td_errors"], ...],
        doc("Histograms to add to TensorBoard with each row.", shapes_weights=True, agents=NEURAL),
    ] = ()
