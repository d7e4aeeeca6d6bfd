"""The walker study's presets, and the aids to debugging that it asks for."""

import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gymdeck.engine.config.grid import stored_grid
from gymdeck.engine.config.presets import preset_files
from gymdeck.engine.config.request import Request
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.runs.tables import read_rows
from tests.support import train_here

SERIES = [name for name in preset_files() if name.startswith(("study/sac-", "study/naf-", "study/random"))]


@pytest.mark.parametrize("series", SERIES)
def test_every_run_of_a_series_gets_the_same_number_of_decisions(series):
    for repeat in stored_grid(series)[0].get("env.action_repeat", [8]):
        config = resolve(Request(series, {"env.action_repeat": repeat}))
        assert config.run.steps == repeat * (101_000 if series.endswith("deep") else 51_000)
        assert (config.eval.every, config.log.every) == (repeat * 1000, repeat * 100)
        assert config.env.history
        assert config.env.falls == "penalty"


def test_a_given_budget_and_a_stored_config_count_steps(deck):
    run = deck.create("short", {"run.steps": 10}, "study/naf")
    assert (run.config().run.steps, run.config().eval.every) == (10, 4000)
    assert resolve(Request(str(run.config_file))) == run.config()


def test_eager_mode_learns_as_the_graph_does_and_writes_summaries(deck):
    short = {"run.steps": 200, "replay.warmup": 30, "agent.batch_size": 8, "eval.every": 0, "log.every": 40}
    short["log.summaries"] = ["weights", "gradients", "td_errors"]
    runs = [deck.create(mode, {**short, "run.mode": mode}, "study/naf") for mode in ("graph", "eager")]
    try:
        for run in runs:
            train_here(run)
    finally:
        tf.config.run_functions_eagerly(False)
    graph, eager = ([row["loss"] for row in read_rows(run, "metrics") if row["loss"]] for run in runs)
    assert graph
    assert eager == pytest.approx(graph, rel=1e-3)
    tags = EventAccumulator(str(runs[1].tensorboard)).Reload().Tags()["histograms"]
    assert {tag.partition("/")[0] for tag in tags} == {"weights", "gradients", "td_errors"}
