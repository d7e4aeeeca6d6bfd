"""What export, video and compare may replace, and what they leave when they fail."""

import os
import resource
from pathlib import Path

import imageio_ffmpeg
import pytest

import gymdeck
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.export.destination import check_output
from gymdeck.engine.export.portable import export_policy
from gymdeck.engine.export.video import record_video
from tests.support import train_here

LAKE = {"env.id": "FrozenLake-v1", "run.steps": 100, "eval.episodes": 2, "eval.target": None}


@pytest.fixture
def run(deck):
    run = deck.create("lake", LAKE)
    train_here(run)
    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_file_of_a_run_can_be_an_output(deck, run, tmp_path):
    (tmp_path / "link").symlink_to(run.path)
    later = ["final.mp4", "versions.json", "checkpoints/new.png", "code", "../.queue.json", "../lake/status.json"]
    for path in [*run.path.rglob("*"), *(run.path / name for name in later), Path("link/metrics.csv")]:
        with pytest.raises(InputError, match="Choose another path"):
            check_output(path)
    for path in (run.path / "video-best.mp4", deck.home.path / "metrics.csv", tmp_path / "new" / "status.json"):
        check_output(path)


def test_each_command_refuses_a_runs_own_file_and_writes_nothing(deck, run, tmp_path):
    (run.path / "final.mp4").write_text("precious")
    before = contents(tmp_path)
    for command in (
        ["compare", "lake", "-o", "fine.csv", "-o", "runs/lake/evaluations.csv"],
        ["video", "lake", "-o", "runs/lake/final.mp4"],
        # The metadata of this one would be status.json.
        ["export", "lake", "-o", "runs/lake/status"],
    ):
        assert "belongs to the run lake" in deck.call(*command, status=2)[1]
    assert contents(tmp_path) == before


@pytest.mark.parametrize("text", ['{"mine": 1}', "[]", "notes", ""])
@pytest.mark.parametrize("with_model", [False, True])
def test_an_export_leaves_an_unrelated_file_in_its_metadatas_place(run, tmp_path, text, with_model):
    Path("p.onnx.json").write_text(text)
    if with_model:
        Path("p.onnx").write_text("another model")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="not an earlier onnx export"):
        export_policy(run, gymdeck.load_policy(run.path), "onnx", Path("p.onnx"))
    assert contents(tmp_path) == before


def test_a_video_that_does_not_fit_leaves_the_earlier_one(deck, run, tmp_path):
    Path("v.mp4").write_text("earlier")
    process = deck.start(
        "video", "lake", "-o", "v.mp4", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    )
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "ffmpeg could not write" in errors and "Traceback" not in errors
    assert Path("v.mp4").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["runs", "v.mp4"]


@pytest.mark.parametrize("ending", ["exit 1", "echo 'No space left on device' >&2"])
def test_ffmpeg_failing_after_the_last_frame_is_noticed(run, tmp_path, monkeypatch, ending):
    fake = tmp_path / "ffmpeg"
    fake.write_text(f'#!/bin/sh\nfor last; do :; done\ncat > "$last"\n{ending}\n')
    fake.chmod(0o700)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(fake))
    with pytest.raises(RunError, match=r"ffmpeg could not write the video: (status 1|No space left on device)"):
        record_video(run, gymdeck.load_policy(run.path), Path("v.gif"))
    assert not Path("v.gif").exists()


def test_the_worker_writes_its_closing_video(deck):
    settings = ["--set", "run.final_video=true", "--set", "env.max_episode_steps=4", "--set", "eval.every=0"]
    status = deck.json("train", "frozen-lake", "--steps", 100, "--name", "lake", *settings)
    assert (status["state"], status["notices"]) == ("finished", [])
    assert imageio_ffmpeg.count_frames_and_secs(deck.home.path / "lake" / "final.mp4")[0] >= 6


def test_compare_writes_its_files_though_nobody_reads_its_output(deck, run):
    def close_the_pipes():
        reading, writing = os.pipe()
        os.close(reading)
        os.dup2(writing, 1)
        os.dup2(writing, 2)

    process = deck.start("compare", "lake", "--unfinished", "-o", "a.csv", "-o", "b.svg", preexec_fn=close_the_pipes)
    process.communicate(timeout=120)
    assert "q-learning on FrozenLake-v1" in Path("a.csv").read_text()
    assert Path("b.svg").read_text().rstrip().endswith("</svg>")
