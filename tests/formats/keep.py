"""Store a small run of each agent as this format version writes it: python -m tests.formats.keep

Run it once for each new version. An archive that was released is never written again.
"""

import shutil
import tempfile
from pathlib import Path

from msgspec.structs import replace

from gymdeck.engine.config.agents import AGENTS
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.config.settings import FORMAT
from tests.support import Deck

SMALL = {
    "run.steps": 300,
    "run.threads": 1,
    "run.mode": "graph",
    "env.count": 2,
    "env.max_episode_steps": 40,
    "agent.layers": "[4]",
    "agent.batch_size": 8,
    "train.collect_steps": 16,
    "replay.capacity": 200,
    "replay.warmup": 50,
    "eval.every": 200,
    "eval.episodes": 1,
    "log.every": 100,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        deck = Deck(folder)
        for agent, info in AGENTS.items():
            env = "FrozenLake-v1" if info.actions == "discrete" else "Pendulum-v1"
            settings = [f"--set={key}={value}" for key, value in SMALL.items() if SETTINGS[key].applies_to(agent)]
            deck.call("train", "--env", env, "--agent", agent, "--name", agent, *settings)
            run = deck.home.run(agent)
            run.log_file.write_text("")
            run.write_status(replace(run.status(), folder="", host=None))
        shutil.make_archive(str(Path(__file__).with_name(str(FORMAT))), "zip", folder)
