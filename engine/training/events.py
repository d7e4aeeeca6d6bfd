"""TensorBoard's event records, written without TensorFlow."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.summary.writer.record_writer import RecordWriter


def event_file_name(number: int) -> str:
    """TensorBoard reads a folder's files in the order of their names."""
    return f"events.out.tfevents.{f'{number:06d}' if number else 0}.gymdeck"


class Events:
    """Each worker writes a file of its own, because a running TensorBoard never reads a place in a file twice."""

    def __init__(self, folder: Path, sizes: Mapping[str, int]) -> None:
        """Cuts the earlier workers' files back to `sizes`."""
        folder.mkdir(exist_ok=True)
        earlier = {int(file.name.split(".")[3]): file for file in folder.glob("events.out.tfevents.*[0-9].gymdeck")}
        self._sizes = {file.name: min(file.stat().st_size, sizes.get(file.name, 0)) for file in earlier.values()}
        for name, size in self._sizes.items():
            os.truncate(folder / name, size)
        self._name = event_file_name(max(earlier, default=-1) + 1)
        self._file = (folder / self._name).open("wb")
        self._records = RecordWriter(self._file)
        self._records.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def sync(self) -> dict[str, int]:
        """Put every event on the disk, and return the size of each file."""
        self._file.flush()
        os.fsync(self._file.fileno())
        return {**self._sizes, self._name: self._file.tell()}

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        self._write(step, [Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()])

    def histograms(self, step: int, samples: Mapping[str, np.ndarray]) -> None:
        self._write(step, [Summary.Value(tag=tag, histo=_histogram(values)) for tag, values in samples.items()])

    def _write(self, step: int, values: list[Summary.Value]) -> None:
        if values:
            event = Event(wall_time=time.time(), step=step, summary=Summary(value=values))
            self._records.write(event.SerializeToString())


def _histogram(sample: np.ndarray) -> HistogramProto:
    values = sample.astype(float).ravel()
    counts, edges = np.histogram(values, 30)
    return HistogramProto(
        min=values.min(),
        max=values.max(),
        num=values.size,
        sum=values.sum(),
        sum_squares=values @ values,
        bucket_limit=edges[1:],
        bucket=counts,
    )
