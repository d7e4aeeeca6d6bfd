"""The import rules of docs/architecture.md."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def sources(*folders):
    return [file for folder in folders for file in sorted((ROOT / folder).rglob("*.py"))]


def imported(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    for folder, allowed in {"engine": ("gymdeck.engine",), "tui": ("gymdeck.engine", "gymdeck.tui")}.items():
        for file in sources(folder):
            assert all(name.startswith(allowed) for name in imported(file) if name.startswith("gymdeck")), file


def test_hosts_need_only_numpy_and_the_standard_library():
    for file in (*sources("engine/host"), ROOT / "engine" / "errors.py"):
        for name in imported(file):
            ours = name.startswith(("gymdeck.engine.host", "gymdeck.engine.errors"))
            assert ours or name.partition(".")[0] in {"numpy", *sys.stdlib_module_names}, (file, name)


def test_only_agents_and_export_import_tf_agents():
    users = {
        file.parent.name
        for file in sources("engine", "tui", "gymdeck")
        if any(name.startswith("tf_agents") for name in imported(file))
    }
    assert "agents" in users and users <= {"agents", "export"}


def test_clients_policies_and_tabular_runs_never_load_tensorflow():
    files = sources("tui", "engine/config", "engine/runs", "engine/analysis", "engine/training")
    modules = [".".join(("gymdeck", *file.relative_to(ROOT).with_suffix("").parts)) for file in files]
    modules += ["gymdeck.cli", "gymdeck.api", "gymdeck.engine.agents.q_learning", "gymdeck.engine.agents.random"]
    code = f"import sys, {', '.join(modules)}; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
