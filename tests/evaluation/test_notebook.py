"""The manual's notebook, in a real Jupyter kernel, and its runs after that kernel is gone."""

import shutil

import nbformat
import pytest
from nbclient import NotebookClient

import gymdeck
from gymdeck.engine.envs.notebook import reference_to
from tests.manual import code_blocks
from tests.problems import Cued


def run_cells(cells):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=300, kernel_name="python3").execute()
    return [output for cell in notebook.cells for output in cell.outputs]


def test_the_manuals_notebook_shows_its_results_and_its_runs_outlive_the_kernel(deck):
    cells = code_blocks("python.md", "python")
    outputs = run_cells(cells)
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert all(part in shown for part in ("<progress", "<table>", "better", "data:image/png", "<video"))

    # Another kernel that runs the same cell gets the same code, so that its runs join the earlier ones.
    used = "import copy; copy.deepcopy(Corridor()).action_space.sample(); Corridor.action_space.sample()"
    again = "from gymdeck.engine.envs.notebook import *; print(reference_to(Corridor, Path('runs').absolute()))"
    assert run_cells(["1", cells[0], used, again])[-1]["text"].strip() == deck.home.run("first").config().env.id

    shutil.rmtree(deck.home.path / ".notebooks")
    assert deck.json("resume", "first", "--steps", 30_000)["env_steps"] >= 30_000
    learned, rule = deck.json("eval", "first", "rule")
    assert learned["mean_return"] > rule["mean_return"]


def test_what_a_module_defines_is_referred_to_and_not_pickled(tmp_path):
    assert reference_to(Cued, tmp_path).endswith("tests/problems.py:Cued") and not list(tmp_path.iterdir())
    with pytest.raises(gymdeck.InputError, match="not an instance"):
        reference_to(Cued(), tmp_path)
    steps = (step for step in range(3))
    with pytest.raises(gymdeck.InputError, match="generator"):
        reference_to(lambda: next(steps), tmp_path)
