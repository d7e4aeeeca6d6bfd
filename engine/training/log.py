"""A worker's log, in which each line of an entrant of a race begins with its name."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_speaker = ContextVar("speaker", default="")


def start_log() -> None:
    def name_speaker(record: logging.LogRecord) -> bool:
        record.speaker = _speaker.get()
        return True

    log, handler = logging.getLogger("gymdeck"), logging.StreamHandler(sys.stdout)
    handler.addFilter(name_speaker)
    handler.setFormatter(logging.Formatter("%(asctime)s %(speaker)s%(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = logging.raiseExceptions = False


@contextmanager
def speaking_as(name: str) -> Iterator[None]:
    with _speaker.set(f"{name}: "):
        yield
