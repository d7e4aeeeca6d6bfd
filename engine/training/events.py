"""TensorBoard's event records, written without TensorFlow."""

import time
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class Events:
    def __init__(self, file: BinaryIO) -> None:
        self._records = RecordWriter(file)
        if file.tell() == 0:
            self._records.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())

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
