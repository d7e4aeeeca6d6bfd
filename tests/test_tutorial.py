import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image

from tests.manual import DOCS, code_blocks


def test_the_tutorial_leads_to_a_table_and_a_figure_in_which_the_agent_beats_the_rule(deck, tmp_path):
    shutil.copytree(DOCS.parent / "examples" / "warehouse", tmp_path / "examples" / "warehouse")
    variables = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    variables["GYMDECK_HOME"] = str(deck.home.path)
    install, *commands = "".join(code_blocks("tutorial.md", "sh")).replace("\\\n", "").splitlines()
    assert install.startswith("uv tool install") and len(commands) < 8
    script = "\n".join(commands)
    result = subprocess.run(["bash", "-ec", script], env=variables, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr

    os.chdir("examples")
    agent, rule, chance = csv.DictReader(Path("results.csv").read_text().splitlines())
    assert float(agent["mean_return"]) > float(rule["mean_return"]) > float(chance["mean_return"])
    assert float(agent["difference_low"]) > 0 and 0.8 < float(agent["service_level"]) <= 1
    assert f"\\textbf{{+{float(agent['difference']):,.0f}}}" in Path("results.tex").read_text()
    assert Image.open("results.png").width > 1500
