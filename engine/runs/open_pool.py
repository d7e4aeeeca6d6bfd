"""Choosing where the runs of a sweep or a search train."""

import importlib.util
from collections.abc import Iterator
from contextlib import closing, contextmanager

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.pool import Pool
from gymdeck.engine.tasks.catalog import install_extra


@contextmanager
def open_pool(home: Home, cluster: str | None = None) -> Iterator[Pool]:
    """The queue, or the Dask cluster whose scheduler has that address."""
    if cluster is None:
        yield Pool(home)
        return
    if not importlib.util.find_spec("distributed"):
        raise InputError(f"--cluster needs the cluster extra: {install_extra('cluster')}")
    from gymdeck.engine.runs.cluster import Cluster

    with closing(Cluster(home, cluster)) as pool:
        yield pool
