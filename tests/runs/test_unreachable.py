"""A folder that cannot be reached is not taken for one that is gone. A loop of links stops root too."""

import json

import pytest

from gymdeck.engine.runs import variables
from gymdeck.engine.runs.home import Home


@pytest.fixture
def loop(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    return tmp_path / "loop"


def test_a_home_does_not_look_empty(loop, tmp_path):
    assert Home(tmp_path / "missing").names() == []
    with pytest.raises(OSError, match="symbolic links"):
        Home(loop / "runs").names()


def test_a_queued_run_keeps_its_variables(loop, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    (folder := tmp_path / "gymdeck" / "variables").mkdir(parents=True)
    for name, run in (("kept", loop / "a"), ("gone", tmp_path / "a")):
        (folder / f"{name}.json").write_text(json.dumps({"run": str(run)}))
    variables.forget_orphans()
    assert [file.stem for file in folder.iterdir()] == ["kept"]
