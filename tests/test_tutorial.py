import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from tests.manual import code_blocks


def test_the_tutorial_leads_to_a_trained_policy_and_a_plot(deck, tmp_path):
    variables = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    variables.pop("GYMDECK_HOME", None)
    script = "".join(code_blocks("tutorial.md", "sh"))
    result = subprocess.run(["bash", "-ec", script], env=variables, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr

    assert deck.home.run("first").status().best_return > 8
    rows = list(csv.DictReader((tmp_path / "ice.csv").read_text().splitlines()))
    assert [(row["env.kwargs.friction"], row["seeds"]) for row in rows] == [("0.01", "2"), ("0.3", "2")]
    assert Image.open("ice.png").width > 1500
    assert Image.open("first.gif").n_frames > 1
    # With the goal far to the right, or far to the left, the puck is pushed that way.
    seen = np.float32([[1, 0, 0, 0], [-1, 0, 0, 0]])
    assert onnxruntime.InferenceSession("puck.onnx").run(None, {"observation": seen})[0].tolist() == [2, 1]
