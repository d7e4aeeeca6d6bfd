"""The numbers and flags in `info`, as metrics."""

import csv
import shutil
import tracemalloc
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.commands.output import print_json_list
from gymdeck.engine.envs.batch import Episode
from gymdeck.engine.host.info import read_info
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.headers import INFO, join_header, split_cells
from gymdeck.engine.runs.tables import read_rows
from gymdeck.engine.training.recorder import MOST_INFO_COLUMNS
from gymdeck.engine.tuning.objective import running_scores
from gymdeck.tui.data.metrics import available
from gymdeck.tui.data.run_files import RunFiles
from tests.evaluation.conftest import QUICK
from tests.support import outcome, train_here

ODD = '=Cost, "net" [/b]'


def test_only_finite_numbers_and_flags_count():
    info = {"a": np.float32(2), "b": np.array([True]), "c": float("nan"), "d": "3", "e": np.ones(2), "f": 10**400}
    found = read_info(info | {"g": {"h": 1}, "episode": {"t": 0.1}, "success": 1.0})
    assert (
        found == {"success": True, "a": 2, "b": True, "g.h": 1} and type(found["b"]) is type(found["success"]) is bool
    )


@given(st.lists(st.text(), max_size=5))
def test_any_name_survives_a_header(keys):
    names = ["episode", *(INFO + name for name in read_info(dict.fromkeys(keys, 1.0)))]
    assert join_header(names).count("\n") == 1 and split_cells(join_header(names)) == names


def test_they_reach_the_tables_tensorboard_the_app_and_the_tuner(trained):
    run = trained("a", {"explore.epsilon_floor": 1.0, "explore.epsilon": 1.0})
    episodes, first = list(read_rows(run, "episodes")), 0
    assert all(row["info.sold"] == int(row["return"]) for row in episodes) and "info.note" not in episodes[0]
    for row in read_rows(run, "metrics"):
        own, first = episodes[first : row["episodes"]], row["episodes"]
        if own:
            assert (row["info.idle"] or 0) == pytest.approx(np.mean([each["info.sold"] == 0 for each in own]))
            assert row["info.even"] == pytest.approx(
                np.mean([e["info.even"] for e in own if e["info.even"] is not None])
            )
    assert any(row["info.idle"] for row in episodes)
    assert outcome(run)["events"]["eval/info.sold"][-1][1] == 4
    assert running_scores(run, run.config(), True, "sold")[-1] == 4
    (files := RunFiles(run)).refresh_tables()
    assert {"sold", "idle", "sold (evaluation)"} <= {metric.title for metric in available([files])}


def test_odd_and_countless_names_are_bounded_and_resume_exactly(deck, trained, tmp_path):
    source = Path("shop.py").read_text()
    Path("shop.py").write_text(
        source.replace('"note": "text"', f'{ODD!r}: 1, **{{f"n{{self.luck}}.{{n}}": n for n in range(9)}}')
    )
    run, copy = deck.create("a", QUICK), Run(tmp_path / "copy")

    def copy_midway(trainer):
        if trainer.rounds.envs.env_steps >= 20 and not run.checkpoints.exists():
            trainer.save()
        if trainer.rounds.envs.env_steps >= 400 and not copy.path.exists():
            trainer.flush()
            shutil.copytree(run.path, copy.path)

    assert "over 32" in train_here(run, copy_midway).recorder.notices[0]
    train_here(copy)
    assert outcome(copy) == outcome(run)
    header = next(csv.reader(deck.call("metrics", "a", "--table", "episodes")[0].splitlines()))
    assert INFO + ODD in header and sum(name.startswith(INFO) for name in header) == MOST_INFO_COLUMNS


def test_a_long_table_is_printed_as_json_in_little_memory(tmp_path, monkeypatch):
    (run := Run(tmp_path)).table_file("episodes").write_text("episode,return\n" + "7,1.5\n" * 30_000)
    with (tmp_path / "out").open("w") as output, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", output)
        tracemalloc.start()
        print_json_list(read_rows(run, "episodes"))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (tmp_path / "out").read_text() == "[" + ",".join(['{"episode":7,"return":1.5}'] * 30_000) + "]\n"
    assert peak < 1e6


def test_flags_cross_from_the_processes_that_score_built_in_tasks():
    episode = Episode(1.0, 2, {}, False, {"lap_finished": True, "speed": 1.0})
    (received,) = msgspec.msgpack.decode(msgspec.msgpack.encode([episode]), type=list[Episode])
    assert received.info["lap_finished"] is True and type(received.info["speed"]) is float


def test_tuning_minimises_a_metric_after_a_mistyped_one(deck, trained):
    command = ["tune", "--env", "shop.py:make", "--agent", "q-learning", "--steps", 600, "--trials", 2, "--seeds", 1]
    command += ["--search", "env.kwargs.days=2,6", "--name", "t", "--minimize", "--metric"]
    assert "Did you mean price?" in deck.call(*command, "prise", status=2)[1]
    tuned = deck.json(*command, "episode_length")
    assert [trial["score"] for trial in tuned["trials"]] == [
        each["values"]["env.kwargs.days"] for each in tuned["trials"]
    ]
    assert sorted(trial["score"] for trial in tuned["trials"]) == [2, 6] and tuned["winner"]["score"] == 2
