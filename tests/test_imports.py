"""The import rules of docs/architecture.md."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

from gymdeck.engine.config.agents import AGENTS, CUSTOM

ROOT = Path(__file__).parents[1]
# From low to high. Each may import those on earlier lines, and those on its own.
LAYERS = """
    errors files words migrations archive processes
    host
    helper_process
    config
    tasks
    envs
    policy
    replay
    planning
    runs
    evaluation
    analysis
    learning
    agents
    export
    training
    tuning
    view diagnosis
    tui
    gymdeck
"""
HEIGHTS = {part: height for height, line in enumerate(LAYERS.splitlines()) for part in line.split()}


def sources(*folders):
    """Without following the links in gymdeck/."""
    return [file for folder in folders for file in sorted((ROOT / folder).rglob("*.py"))]


def module_of(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "gymdeck" else ("gymdeck", *parts)).removesuffix(".__init__")


MODULES = {module_of(file): file for file in sources("engine", "tui", "gymdeck")}


def imported(file, *, for_typing=True, in_functions=True):
    """Dotted names. Those of gymdeck are whole modules."""
    nodes = [ast.parse(file.read_text())]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module
        elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING") and not for_typing:
            nodes += node.orelse
        elif in_functions or not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            nodes += ast.iter_child_nodes(node)


def layer_of(module):
    parts = module.split(".")
    if parts[1:2] == ["engine"]:
        return parts[2]
    return "tui" if parts[1:2] == ["tui"] else "gymdeck"


def loads(code, *packages):
    """Those of the packages that a new Python has loaded after running the code."""
    code += f"\nimport sys; print(*sorted(sys.modules.keys() & {set(packages)}))"
    return subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, text=True).stdout.split()


def test_folders_import_one_way():
    modules = MODULES.keys() - {"gymdeck.engine"}
    assert {layer_of(module) for module in modules} == HEIGHTS.keys()
    upwards = [
        f"{module} imports {name}"
        for module in sorted(modules)
        for name in imported(MODULES[module])
        if name in modules and HEIGHTS[layer_of(name)] > HEIGHTS[layer_of(module)]
    ]
    assert upwards == []


def test_no_modules_import_each_other_in_a_cycle():
    graph = {module: MODULES.keys() & imported(file, for_typing=False) for module, file in MODULES.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_the_agents_folder_holds_only_listed_agents():
    listed = {CUSTOM, *(info.module for info in AGENTS.values())}
    assert {file.stem for file in sources("engine/agents")} - {"__init__"} == listed


def test_hosts_need_only_numpy_and_the_standard_library():
    for file in (*sources("engine/host"), ROOT / "engine" / "errors.py"):
        for name in imported(file):
            ours = name.startswith(("gymdeck.engine.host.", "gymdeck.engine.errors"))
            assert ours or name.partition(".")[0] in {"numpy", *sys.stdlib_module_names}, (file, name)


def test_task_families_load_with_the_standard_library_alone():
    files = list((ROOT / "engine" / "tasks").glob("*.py"))
    ours = {"gymdeck.engine.errors", "gymdeck.engine.host.simulators", *map(module_of, files)}
    for file in files:
        ast.parse(file.read_text(), feature_version=(3, 8))
        for name in imported(file, for_typing=False, in_functions=False):
            assert name in ours or name.partition(".")[0] in sys.stdlib_module_names, (file, name)


def test_commands_start_and_find_a_family_without_numpy_or_gymnasium():
    code = "import gymdeck.cli; from gymdeck.engine.tasks.catalog import family_of; family_of('ALE/Pong-v5')"
    assert loads(code, "numpy", "gymnasium") == []


def test_only_agents_learning_and_export_import_tf_agents():
    users = {
        layer_of(module)
        for module, file in MODULES.items()
        if any(name.startswith("tf_agents") for name in imported(file))
    }
    assert "agents" in users and users <= {"agents", "learning", "export"}


def test_clients_policies_and_tabular_runs_never_load_tensorflow():
    modules = [*map(module_of, sources("tui", "engine/config", "engine/runs", "engine/analysis", "engine/training"))]
    modules += ["gymdeck.cli", "gymdeck.api", "gymdeck.engine.agents.q_learning", "gymdeck.engine.agents.random"]
    assert loads(f"import {', '.join(modules)}", "tensorflow") == []
