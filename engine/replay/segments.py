"""Replay on disk: files of consecutive rows that never change, so a checkpoint writes only what is new."""

import re
from collections.abc import Iterable
from pathlib import Path

from gymdeck.engine.archive import load_tree, save_tree
from gymdeck.engine.replay.buffer import Replay

_SEGMENT_BYTES = 64_000_000
# The first row, and the one after the last.
Span = list[int]


def save_new_rows(replay: Replay, folder: Path, saved: list[Span]) -> list[Span]:
    """Write the rows that `saved` lacks, and return the spans that make up the replay as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    spans = [span for span in saved if span[1] > replay.start]
    most = max(1, _SEGMENT_BYTES // replay.arrays["view"][0].nbytes)
    first = spans[-1][1] if spans else replay.start
    while first < replay.end:
        at = first % replay.rows
        length = min(most, replay.end - first, replay.rows - at)
        spans.append([first, first + length])
        save_tree(_file(folder, spans[-1]), {name: array[at : at + length] for name, array in replay.arrays.items()})
        first += length
    return spans


def load_rows(replay: Replay, folder: Path, spans: list[Span]) -> None:
    replay.end = 0
    for first, replay.end in spans:
        at = first % replay.rows
        for name, rows in load_tree(_file(folder, [first, replay.end])).items():
            replay.arrays[name][at : at + len(rows)] = rows


def check_rows(folder: Path, spans: list[Span]) -> None:
    """Raise DamagedError unless `load_rows` would find them whole."""
    for span in spans:
        load_tree(_file(folder, span))


def delete_others(folder: Path, needed: Iterable[Span]) -> None:
    keep = {_file(folder, span) for span in needed}
    for file in set(folder.iterdir()) - keep:
        if re.fullmatch(r"\d+-\d+\.npz|\..*\.partial", file.name):
            file.unlink()


def _file(folder: Path, span: Span) -> Path:
    return folder / f"{span[0]}-{span[1]}.npz"
