"""Preparing the interpreters that an environment starts, with `multiprocessing` or `concurrent`.

A forked child inherits the run's frozen files. With spawn, or with forkserver, which is Linux's default from Python
3.14 on, the child is a new interpreter, and would import the user's originals.
"""

from __future__ import annotations

import runpy
import sys
from multiprocessing import forkserver, spawn
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any, Callable


class _Call:
    """Happens in the child, as this arrives there."""

    def __init__(self, function: Callable[..., object], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def run_first_in_children(method: Callable[[], object]) -> None:
    """A child reads its preparation data before it reads its target, and ignores the keys that it does not know."""
    usual = spawn.get_preparation_data
    load_gymdeck = _Call(runpy.run_path, str(Path(__file__).with_name("start.py")), None, "__child__")
    # `len` drops the two results, which a subinterpreter could not hand back.
    preparation = _Call(len, (load_gymdeck, _Call(method)))
    spawn.get_preparation_data = lambda name: {**usual(name), "gymdeck": preparation}
    # The server would import these before any preparation. Its children import what they need anyway.
    forkserver.set_forkserver_preload = lambda *_, **__: None
    if sys.version_info >= (3, 14):
        from concurrent import interpreters

        create = interpreters.create

        def prepared() -> interpreters.Interpreter:
            interpreter = create()
            interpreter.call(ForkingPickler.loads, bytes(ForkingPickler.dumps(preparation)))
            interpreter.call(spawn.prepare, {"sys_path": sys.path})
            return interpreter

        interpreters.create = prepared
