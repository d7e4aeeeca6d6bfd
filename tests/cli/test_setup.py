"""new, doctor and shell completion."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from gymdeck.commands.starters import new
from gymdeck.engine import diagnosis
from gymdeck.engine.config.request import Request
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.sweep import store_sweep
from gymdeck.engine.tasks import retro


def test_a_new_preset_is_a_working_sweep_and_never_replaces_a_file(deck):
    new("preset", Path("my study.toml"))
    runs = store_sweep(deck.home, Request("my study.toml"), {}).runs
    assert len(runs) == 6 and runs[0].config().agent.layers == (48, 48)
    Path("my study.toml").write_text("edited")
    with pytest.raises(InputError, match="exists"):
        new("preset", Path("my study.toml"))
    assert Path("my study.toml").read_text() == "edited"


def test_doctor_names_the_fix_for_what_is_missing(deck, tmp_path, monkeypatch):
    monkeypatch.setattr(retro.Retro, "requirement", retro.Retro.requirement._replace(package="not-installed"))
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(tmp_path / "no-ffmpeg"))
    findings = {finding.name: finding for finding in diagnosis.diagnose(deck.home)}
    assert [name for name, finding in findings.items() if finding.state == "broken"] == ["video"]
    assert findings["retro extra"].state == "absent" and ".[retro]" in findings["retro extra"].fix
    assert "600×400" in findings["rendering"].detail
    assert all(finding.fix for finding in findings.values() if finding.state != "ok")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("sw", ["sweep"]),
        ("tune pendul", ["pendulum"]),
        ("compare ic", ["ice", "ice-seed0"]),
        ("tune --tr", ["--trials"]),
    ],
)
def test_the_shell_completes_commands_presets_and_sweeps(deck, line, offers):
    store_sweep(deck.home, Request("taxi"), {}, name="ice")
    words = {"COMP_WORDS": f"gymdeck {line}", "COMP_CWORD": str(len(line.split()))}
    variables = {**os.environ, **words, "_GYMDECK_COMPLETE": "complete_bash", "GYMDECK_HOME": str(deck.home.path)}
    answer = subprocess.run([sys.executable, "-m", "gymdeck"], env=variables, capture_output=True, text=True)
    assert answer.stdout.split() == offers
