"""Store small runs with a user's code, images, options, masks, memory and goals: python -m tests.formats.keep_custom

Run it once for each new format version. An archive that was released is never written again.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from msgspec.structs import replace

import gymdeck
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.config.settings import FORMAT
from tests.formats.keep import SMALL
from tests.support import Deck

# Where the stored configs say that the user's files were. The runs have to make do with their copies.
PROJECT = "/home/user/project"
CORRIDOR = {"env.id": "project.py:Corridor", "env.kwargs.pay": 2.0, "env.falls": "termination"}
OPTIONS = {"imagination.layers": "[4]", "safety.layers": "[4]"}
MASKED = {"env.id": "problems.py:Cued", "env.kwargs.masks": "info"}
MEMORY = {"agent.memory": 4, "agent.sequence_length": 4}
RUNS = {
    "own-env": ("q-learning", CORRIDOR),
    "own-agent": ("agent.py:make_agent", CORRIDOR),
    "images": ("dqn", {"env.id": "project.py:Painted", "env.frame_stack": 2, "agent.convolutions": "[[2,4,4]]"}),
    "imagination": ("dqn", CORRIDOR | {"imagination.updates": 1} | OPTIONS),
    "safety": ("dqn", CORRIDOR | {"safety.policy": "imagination", "run.start_from": "imagination"} | OPTIONS),
    "masks": ("ppo", MASKED | {"env.kwargs.actions": "mixed"}),
    "joint-masks": ("dqn", MASKED | {"env.kwargs.actions": "several"}),
    "memory": ("ppo", MASKED | MEMORY),
    "memory-from-replay": ("tqc", {"env.id": "problems.py:Cued", "env.kwargs.actions": "continuous"} | MEMORY),
    "hindsight": ("dqn", {"env.id": "problems.py:Reach", "replay.hindsight": "true"}),
}


def relocate(run, project):
    """Make the run look as if its code had been in PROJECT. Its copies are filed under their original paths."""
    run.log_file.write_text("")
    run.write_status(replace(run.status(), folder="", host=None, python=None))
    for file in (run.config_file, run.code / "frozen.json"):
        file.write_text(file.read_text().replace(str(project), PROJECT))
    copies = run.code / "1"
    os.renames(copies / project.relative_to("/"), copies / PROJECT.removeprefix("/"))


if __name__ == "__main__":
    here = Path(__file__).parent.resolve()
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder).resolve()
        os.chdir(project)
        for file in (here / "project.py", here.parent / "problems.py"):
            shutil.copy(file, project)
        shutil.copy(Path(gymdeck.__file__).with_name("templates") / "agent.py.template", project / "agent.py")
        deck, scores = Deck(project / "runs"), {}
        for name, (agent, values) in RUNS.items():
            small = {key: value for key, value in SMALL.items() if SETTINGS[key].applies_to(agent)}
            settings = [f"--set={key}={value}" for key, value in (small | values).items()]
            deck.call("train", "--agent", agent, "--name", name, *settings)
            scores[name] = deck.json("eval", name, "--episodes", 5)["mean_return"]
        for run in map(deck.home.run, RUNS):
            relocate(run, project)
        (deck.home.path / "scores.json").write_text(json.dumps(scores))
        shutil.make_archive(str(here / f"{FORMAT}-custom"), "zip", deck.home.path)
