"""Reading the user's code without running it: what else it may import, open or look up, and what it means."""

from __future__ import annotations

import ast
import hashlib
import importlib.util
import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from gymdeck.engine.host.frozen import is_local

# Calls whose file names are outputs.
_WRITES = re.compile(r"^(to_|save|dump|write|imwrite|export|print)|Handler$|basicConfig", re.IGNORECASE)
_GLOBAL_RANDOM = re.compile(rb"\brandom\.(?!default_rng|Generator)|\brandom import|import.*\brandom\b")
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def survey(modules: Mapping[str, str], search: Sequence[str]) -> dict[str, Any]:
    """Follow the imports of `modules` (files by name), those within functions too, through the folders of `search`.

    Gives all local modules, the meaning of each file, the texts that may name files, the environment variables
    that are looked up, whether any function assigns to a module's or a class's variable, and whether the global
    random generators are mentioned.
    """
    found = dict(modules)
    waiting, meanings, shares = list(found), {}, False
    texts: set[tuple[str, str]] = set()
    variables: set[str] = set()
    while waiting:
        name = waiting.pop()
        file = found[name]
        if not file.endswith(".py") or (tree := _parse(file)) is None:
            continue
        meanings[file] = _meaning(tree)
        package = name if file.endswith("/__init__.py") else name.rpartition(".")[0]
        nodes = list(_live_nodes(tree))
        for imported in (each for node in nodes for each in _imports(node, package)):
            for each, path in _locate(imported, found, search):
                found[each] = path
                waiting.append(each)
        outputs = {id(inner) for node in nodes if _writes(node) for inner in ast.walk(node)}
        texts |= {(file, text) for node in nodes if (text := _text(node)) and id(node) not in outputs}
        variables |= set(filter(None, map(_variable, nodes)))
        shares = shares or _assigns_shared(nodes)
    return {
        "modules": found,
        "meanings": meanings,
        "texts": sorted(texts),
        "variables": sorted(variables),
        "shares": shares,
        "draws": any(_GLOBAL_RANDOM.search(Path(file).read_bytes()) for file in meanings),
    }


def meaning_of(file: str) -> str | None:
    """A digest that comments, docstrings and layout do not change. None unless this Python can read the file."""
    return None if (tree := _parse(file)) is None else _meaning(tree)


def _parse(file: str) -> ast.Module | None:
    try:
        return ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return None


def _meaning(tree: ast.Module) -> str:
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED):
            node.body = [each for each in node.body if not (isinstance(each, ast.Expr) and _text(each.value, False))]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()


def _live_nodes(tree: ast.Module) -> Iterator[ast.AST]:
    """All but what runs only when the file is a script."""
    for statement in tree.body:
        if not (isinstance(statement, ast.If) and "'__main__'" in ast.dump(statement.test)):
            yield from ast.walk(statement)


def _imports(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom) or node.level > len(package.split(".")) * bool(package):
        return []
    module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    return [f"{module}.{alias.name}" for alias in node.names]


def _locate(name: str, known: Mapping[str, str], search: Sequence[str]) -> list[tuple[str, str]]:
    """The local modules along a dotted name that are not known yet."""
    found, parts = [], name.split(".")
    if parts[0] not in known and (parts[0] in sys.modules or parts[0] in sys.builtin_module_names):
        return []
    for end, part in enumerate(parts, 1):
        if (path := known.get(dotted := ".".join(parts[:end]))) is None:
            if (spec := PathFinder.find_spec(part, list(search))) is None:
                break
            folders = (Path(folder, part) for folder in search)
            path = spec.origin if spec.has_location else str(next(folder for folder in folders if folder.is_dir()))
            if not (path and is_local(path)):
                break
            found.append((dotted, path))
        search = [str(Path(path).parent)] if path.endswith("/__init__.py") else [path]
    return found


def _text(node: ast.AST, as_path: bool = True) -> str | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value if not as_path or re.fullmatch(r"[^\n\0]{1,200}\.\w{1,12}", node.value) else None
    return None


def _called(node: ast.AST) -> str:
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


def _writes(node: ast.AST) -> bool:
    if _called(node) == "open":
        return any(re.fullmatch(r"[wax][bt+]*", _text(inner, False) or "") for inner in ast.walk(node))
    return bool(_WRITES.search(_called(node)))


def _variable(node: ast.AST) -> str | None:
    """The name in os.environ["NAME"], os.environ.get("NAME") or os.getenv("NAME")."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load) and _is_environ(node.value):
        return next(filter(None, (_text(inner, False) for inner in ast.walk(node.slice))), None)
    if isinstance(node, ast.Compare) and _is_environ(node.comparators[0]):
        return _text(node.left, False)
    if isinstance(node, ast.Call) and node.args:
        asks = _called(node) == "getenv" or (_called(node) == "get" and _is_environ(getattr(node.func, "value", node)))
        return _text(node.args[0], False) if asks else None
    return None


def _is_environ(node: ast.AST) -> bool:
    return getattr(node, "attr", getattr(node, "id", "")) == "environ"


def _assigns_shared(nodes: list[ast.AST]) -> bool:
    """Whether there is a `global` statement, or a function changes a class's attribute or a module's container."""
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    inner = {id(each): each for function in functions for each in ast.walk(function)}
    own = {each.id for each in inner.values() if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    own |= {each.arg for each in inner.values() if isinstance(each, ast.arg)}
    for node in inner.values():
        if isinstance(node, ast.Global):
            return True
        if isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store):
            owner = node.value
            outside = isinstance(owner, ast.Name) and (owner.id == "cls" or owner.id not in own)
            if outside or _called(owner) == "type" or getattr(owner, "attr", "") == "__class__":
                return True
    return False
