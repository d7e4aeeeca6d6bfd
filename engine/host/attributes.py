"""What an environment keeps in Python attributes from one episode to the next, as plain values.

A snapshot has the numbers, flags, short words, arrays, random generators and containers of those that it finds in
the environment, its own wrappers and the helper objects that they were made with. It holds no other object.
"""

from __future__ import annotations

import copy
import random
from collections import Counter, OrderedDict, defaultdict, deque
from types import FunctionType, ModuleType
from typing import Any, Collection, Iterable, Iterator, Mapping

import numpy as np

from gymdeck.engine.host.frozen import SECRET
from gymdeck.engine.host.randomness import GENERATORS
from gymdeck.engine.host.spaces import is_a

# The most values of one attribute. Snapshots are taken at every reset, so only those known to matter may be large.
_SMALL, LARGE = 128, 100_000
_LONGEST_WORD, _DEEPEST, _MOST_HOLDERS = 24, 3, 200
_SEQUENCES = {"list": list, "tuple": tuple, "set": set}
_MAPPINGS = (dict, defaultdict, OrderedDict, Counter)
_MUTABLE = (np.ndarray, list, set, deque, *_MAPPINGS)
_PLAIN = (int, float, bool, type(None))
# Objects of these packages hold their own machinery, and not the state of the task.
_FOREIGN = {"gym", "gymnasium", "pandas", "logging", "threading", "queue", "concurrent", "multiprocessing", "asyncio"}
_SEEDED_BY_RESET = ("np_random", "_np_random", "_np_random_seed")


class _Opaque(Exception):
    """The value is no plain data, or too much of it."""


class Attributes:
    """`roots` are objects, classes or modules, by the text that their attributes' names begin with."""

    def __init__(self, roots: Mapping[str, Any]) -> None:
        self._holders: dict[str, Any] = {}
        seen = {id(root) for root in roots.values()}
        waiting = deque((prefix, root, 0) for prefix, root in roots.items())
        while waiting:
            prefix, holder, depth = waiting.popleft()
            self._holders[prefix] = holder
            for name, helper in _helpers(holder) if depth < _DEEPEST else ():
                if id(helper) not in seen and len(seen) < len(roots) + _MOST_HOLDERS:
                    seen.add(id(helper))
                    waiting.append((f"{prefix}{name}.", helper, depth + 1))
        self._left_out: set[str] = set()
        # Others may hold these too, so they are restored in place. Whatever took their place may be a shared constant.
        self._as_made = {name: value for name, value in self._items() if type(value) in _MUTABLE}

    def generators(self) -> Iterator[tuple[str, Any]]:
        return ((name, value) for name, value in self._items() if isinstance(value, GENERATORS))

    def leave_out(self, names: Iterable[str]) -> None:
        self._left_out.update(names)

    def snapshot(self, large: Collection[str] | None = None) -> dict[str, Any]:
        """`large` names the attributes that count whatever their size. By default all do."""
        found = {}
        for name, value in self._items():
            if type(value) in _PLAIN:
                found[name] = value if value == value else ["nan"]
            elif name not in self._left_out and not (type(value) is str and SECRET.search(name)):
                try:
                    encoded = _encode(value, [LARGE if large is None or name in large else _SMALL])
                except (_Opaque, RecursionError):
                    continue
                found[name] = ["as made", encoded] if self._as_made.get(name) is value else encoded
        return found

    def recall(self, snapshot: Mapping[str, Any]) -> None:
        now = self.snapshot()
        for name, value in snapshot.items():
            prefix, dot, attribute = name.rpartition(".")
            if (holder := self._holders.get(prefix + dot)) is not None and now.get(name, ()) != value:
                if isinstance(value, list) and value[0] == "as made":
                    made = self._as_made.get(name)
                    value = _refill(made, _decode(value[1], made))
                else:
                    value = _decode(value, vars(holder).get(attribute))
                if isinstance(holder, type):
                    setattr(holder, attribute, value)
                else:
                    vars(holder)[attribute] = value

    def _items(self) -> Iterator[tuple[str, Any]]:
        for prefix, holder in self._holders.items():
            for name, value in list(vars(holder).items()):
                if name not in _SEEDED_BY_RESET and not name.startswith("__"):
                    yield prefix + name, value


def changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """The attributes that were there before, and are different now."""
    return [name for name, value in before.items() if after.get(name, ()) != value]


def _helpers(holder: Any) -> Iterator[tuple[str, Any]]:
    for name, value in list(vars(holder).items()):
        parts = {name: value}
        if type(value) in (list, tuple, dict) and len(value) <= _SMALL:
            parts = {f"{name}[{place}]": each for place, each in enumerate(_values(value))}
        for path, part in parts.items():
            package = getattr(type(part), "__module__", "").partition(".")[0]  # SWIG's types have none.
            if not (
                package in _FOREIGN
                or name.startswith("__")
                or isinstance(part, (type, ModuleType, FunctionType, *GENERATORS, *_MAPPINGS))
                or is_a(part, "Space", "Popen", "IOBase", "BaseProcess", "_ConnectionBase", "Enum")
            ) and isinstance(getattr(part, "__dict__", None), dict):
                yield path, part


def _values(container: Any) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container


def _encode(value: Any, room: list[int]) -> Any:
    """A number, flag or word as it is, and anything else as a list that begins with its kind."""
    kind = type(value)
    if kind in _PLAIN or (kind is str and len(value) <= _LONGEST_WORD):
        return value if value == value else ["nan"]
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "biuf":
        _spend(room, value.size)
        return ["array", value.dtype.str, list(value.shape) if kind is np.ndarray else None, value.tobytes().hex()]
    if kind in _MAPPINGS:
        _spend(room, len(value))
        return ["dict", [[_encode(key, room), _encode(item, room)] for key, item in value.items()]]
    if kind is deque or kind in _SEQUENCES.values():
        _spend(room, len(value))
        items = [_encode(item, room) for item in value]
        return [kind.__name__, sorted(items, key=repr) if kind is set else items, getattr(value, "maxlen", None)]
    if isinstance(value, np.random.Generator):
        return ["generator", _encode(value.bit_generator.state, [LARGE])]
    if isinstance(value, np.random.RandomState):
        return ["generator", _encode(value.get_state(legacy=False), [LARGE])]
    if kind is random.Random:
        return ["generator", _encode(value.getstate(), [LARGE])]
    raise _Opaque


def _spend(room: list[int], values: int) -> None:
    room[0] -= values
    if room[0] < 0:
        raise _Opaque


def _decode(encoded: Any, present: Any = None) -> Any:
    """`present` is the attribute's value now. Its generators are changed in place, and nothing else of it."""
    if not isinstance(encoded, list):
        return encoded
    kind, *parts = encoded
    if kind == "nan":
        return float("nan")
    if kind == "array":
        array = np.frombuffer(bytes.fromhex(parts[2]), parts[0])
        return array[0] if parts[1] is None else array.reshape(parts[1]).copy()
    if kind == "generator":
        if isinstance(present, np.random.Generator):
            present.bit_generator.state = _decode(parts[0])
        elif isinstance(present, np.random.RandomState):
            present.set_state(_decode(parts[0]))
        elif isinstance(present, random.Random):
            present.setstate(_decode(parts[0]))
        return present
    if kind == "dict":
        earlier = present if type(present) in _MAPPINGS else {}
        mapping = copy.copy(earlier)  # Of the same kind, with the same default.
        mapping.clear()
        for name, item in parts[0]:
            key = _decode(name)
            mapping[key] = _decode(item, earlier.get(key))
        return mapping
    same = type(present).__name__ == kind and kind != "set" and len(present) == len(parts[0])
    items = [_decode(item, present[place] if same else None) for place, item in enumerate(parts[0])]
    return deque(items, parts[1]) if kind == "deque" else _SEQUENCES[kind](items)


def _refill(container: Any, content: Any) -> Any:
    """`container` with that content, or `content` itself if it does not fit."""
    if type(container) is not type(content):
        return content
    if isinstance(container, np.ndarray):
        if not container.flags.writeable or container.shape != content.shape:
            return content
        container[...] = content
    else:
        container.clear()
        (container.extend if isinstance(container, (list, deque)) else container.update)(content)
    return container
