"""Files that were deleted, damaged, edited or saved again, and folders that are not runs."""

import codecs
import errno
import os
import shutil
import zipfile

import psutil
import pytest

from gymdeck.engine.archive import DamagedError, load_tree
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.runs import control, queue
from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.engine.runs.policies import load_policy
from gymdeck.engine.runs.resuming import check_unedited
from gymdeck.engine.runs.tables import COLUMNS, read_rows
from tests.support import LAKE, contents, open_trainer, outcome, train_here

MORE = {"run.steps": 6000}


def go_on(run):
    control.launch(run, budget=MORE).wait()
    status = run.status()
    assert status.state == "finished", status.error
    return status.notices


def rewrite(file, change):
    file.write_bytes(change(file.read_bytes()))


@pytest.mark.parametrize("folder", ["checkpoints", "checkpoints/replay"])
def test_without_a_usable_checkpoint_resume_is_refused_and_changes_nothing(deck, run, folder):
    shutil.rmtree(run.path / folder)
    before = contents(run.path)
    assert "No checkpoint is whole" in deck.call("resume", "a", "--steps", 6000, status=1)[1]
    with pytest.raises(DamagedError):
        queue.resume(deck.home, run, MORE)
    with pytest.raises(DamagedError):
        open_trainer(run)
    assert contents(run.path) == before

    run.status_file.unlink()
    with pytest.raises(DamagedError):
        control.launch(run)
    assert contents(run.path) == {name: data for name, data in before.items() if name != "status.json"}


def test_a_run_that_was_killed_before_its_first_checkpoint_starts_again(deck, trained):
    run = deck.create("early", LAKE | MORE)
    run.table_file("episodes").write_text("episode,env_steps,return,length,fell,loss\n1,16,0,")
    assert go_on(run) == []
    assert outcome(run) == outcome(trained.run("calm"))


def test_falling_back_keeps_what_it_takes_back(run, trained):
    last, rows = list_checkpoints(run)[-1], run.table_file("episodes").read_text().splitlines()
    best = run.best_file.read_bytes()
    (run.replay / "{}-{}.npz".format(*load_tree(last.path)["replay"][-1])).unlink()
    assert go_on(run)[-1] == "Falling back to checkpoint 1."
    assert outcome(run) == outcome(trained.run("calm"))
    assert load_policy(run, last.number).env_steps == last.env_steps
    assert (run.superseded / "2" / "episodes.csv").read_text().splitlines()[-1] == rows[-1]
    assert best in contents(run.superseded).values()


@pytest.mark.parametrize("number", [errno.EIO, errno.EACCES, errno.EMFILE])
def test_a_checkpoint_that_cannot_be_read_just_now_is_not_damaged(run, monkeypatch, number):
    before, last, real = contents(run.path), list_checkpoints(run)[-1].path, zipfile.ZipFile

    def failing(path, *arguments):
        if path == last:
            raise OSError(number, os.strerror(number))
        return real(path, *arguments)

    monkeypatch.setattr(zipfile, "ZipFile", failing)
    with pytest.raises(RunError, match=f"Cannot read .*{os.strerror(number)}"):
        open_trainer(run)
    assert contents(run.path) == before


def test_a_folder_of_the_users_own_is_no_run(deck, run):
    mine = deck.home.path / "mine"
    (mine / "commands").mkdir(parents=True)
    (mine / "commands" / "1.json").write_text("{}")
    (mine / "status.json").write_text('{"state": "finished", "env": "CartPole-v1"}')
    shutil.copy(run.config_file, mine)
    before = contents(mine)
    assert "not one of gymdeck's" in deck.call("rm", "mine", "--yes", status=2)[1]
    assert "not one of gymdeck's" in deck.call("resume", "mine", status=2)[1]
    assert [status.name for status in deck.home.statuses()] == ["a"]
    assert contents(mine) == before


def test_a_run_is_deleted_with_none_of_its_files_open(deck, run, monkeypatch):
    held, real = [], shutil.rmtree

    def watched(path, **options):
        held.append([file.path for file in psutil.Process().open_files() if file.path.startswith(str(path))])
        real(path, **options)

    monkeypatch.setattr(shutil, "rmtree", watched)
    run.config_file.unlink()
    control.remove(deck.home.run("a"))
    assert held == [[]]
    assert list(deck.home.path.iterdir()) == []


def quoted(data):
    return b"".join(b'"' + line.replace(b",", b'","') + b'"\r\n' for line in data.splitlines())


def test_tables_that_were_saved_again_read_the_same_and_resume_exactly(run, trained):
    rows = {table: list(read_rows(run, table)) for table in COLUMNS}
    rewrite(run.table_file("episodes"), lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n") + b"\r\n")
    rewrite(run.table_file("metrics"), lambda data: data.rstrip())
    rewrite(run.table_file("evaluations"), quoted)
    assert {table: list(read_rows(run, table)) for table in COLUMNS} == rows
    assert go_on(run) == []
    assert outcome(run) == outcome(trained.run("calm"))


def test_a_column_of_notes_hides_no_row_and_is_kept(run, trained):
    rewrite(run.table_file("episodes"), lambda data: data.replace(b"\n", b',"notes, mine"\n'))
    annotated = run.table_file("episodes").read_bytes()
    assert [row["episode"] for row in read_rows(run, "episodes")] == list(range(1, run.status().episodes + 1))
    assert go_on(run) == []
    assert outcome(run) == outcome(trained.run("calm"))
    assert annotated in contents(run.superseded).values()


def test_lost_and_garbled_rows_are_named_and_cost_no_other_row(run, trained):
    episodes, metrics = (run.table_file(table).read_bytes().splitlines(True) for table in ("episodes", "metrics"))
    run.table_file("episodes").write_bytes(b"".join([episodes[0], *episodes[11:]]))
    run.table_file("metrics").write_bytes(b"".join([*metrics[:2], b"\xff\0" + metrics[2], *metrics[3:]]))
    run.path.joinpath("versions.json").write_text("")
    with pytest.raises(DamagedError, match=r"metrics.csv, line 3: env_steps is .* not a number"):
        list(read_rows(run, "metrics"))
    with pytest.raises(DamagedError, match=f"episodes.csv has {len(episodes) - 11} rows, but the run wrote"):
        list(read_rows(run, "episodes"))

    notices = go_on(run)
    assert [notice.split(" of ")[0] for notice in notices[:2]] == ["metrics.csv lacks 1", "episodes.csv lacks 10"]
    assert "versions.json" in notices[2]
    expected = outcome(trained.run("calm"))
    del expected["episodes"][:10], expected["metrics"][1]
    assert outcome(run) == expected


def test_a_table_in_another_format_is_left_for_its_owner_to_mend(deck, run):
    rewrite(run.table_file("metrics"), lambda data: data.replace(b",", b";"))
    before = contents(run.path)
    assert "metrics.csv, line 1" in deck.call("metrics", "a", status=1)[1]
    with pytest.raises(DamagedError, match="the header should be env_steps,"):
        control.launch(run, budget=MORE)
    assert contents(run.path) == before


def test_a_table_that_is_replaced_under_a_worker_loses_no_row(deck, trained):
    run = deck.create("live", LAKE | MORE)

    def save_as_an_editor_does(trainer):
        if trainer.rounds.replay.end == 100:
            shutil.copy(run.table_file("episodes"), run.path / "copy").rename(run.table_file("episodes"))

    train_here(run, save_as_an_editor_does)
    assert outcome(run) == outcome(trained.run("calm"))


def test_a_running_tensorboard_follows_a_finished_run_that_goes_on(run, trained):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    watching = EventAccumulator(str(run.tensorboard), {"scalars": 0}).Reload()
    go_on(run)
    seen = [(event.step, event.value) for event in watching.Reload().Scalars("train/return")]
    assert seen == outcome(trained.run("calm"))["events"]["train/return"]


def test_an_edited_config_is_refused_but_may_change_what_is_not_learned(deck, run):
    config = run.config()
    run.write_config(with_values(config, {"agent.gamma": 0.5, "env.kwargs.is_slippery": False}))
    before = contents(run.path)
    errors = deck.call("resume", "a", "--steps", 6000, status=2)[1]
    assert "agent.gamma is 0.5, but the run trained with 0.995" in errors and "is_slippery is false" in errors
    assert contents(run.path) == before
    with pytest.raises(InputError, match="was edited"):
        check_unedited(run)

    run.write_config(with_values(config, {"run.checkpoint_seconds": 5.0, "about.description": "Mine."}))
    assert go_on(run) == []


def test_a_missing_best_policy_is_reported(run):
    run.best_file.unlink()
    with pytest.warns(UserWarning, match="best.npz is missing"):
        assert load_policy(run).env_steps > 0


@pytest.mark.parametrize("edit", [{"run.steps": 8000}, {"agent.gamma": 0.5}])
def test_a_finished_run_that_was_edited_is_not_compared_even_without_its_checkpoints(deck, edit):
    deck.call("train", "frozen-lake", "--name", "a", "--steps", 500, "--set", "eval.every=0")
    run = deck.home.run("a")
    shutil.rmtree(run.checkpoints)
    assert deck.json("compare", "a")[0]["seeds"] == 1
    run.write_config(with_values(run.config(), edit))
    (row,) = deck.json("compare", "a")
    assert row["seeds"] == 0 and "was edited" in row["left_out"]["a"]
