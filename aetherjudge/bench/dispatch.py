"""Choosing where pairs are played."""

import importlib.util
from contextlib import AbstractContextManager

from aetherjudge.bench.executor import Executor
from aetherjudge.bench.pool import Pool
from aetherjudge.io.errors import InputError


def open_executor(
    workers: int | None = None, scheduler: str | None = None
) -> AbstractContextManager[Executor]:
    """Workers for several benches. Use it in a `with` block, which stops them.

    Args:
        workers: Processes on this machine; by default, one for each core.
        scheduler: The address of a Dask scheduler, whose workers then play instead.
    """
    if scheduler is None:
        return Pool(workers)
    if importlib.util.find_spec("distributed") is None:
        raise InputError(
            "--scheduler needs Dask, which is not installed; install AetherJudge with its extra `cluster` "
            '(`make setup` in a checkout), or run: pip install "dask[distributed]"'
        )
    from aetherjudge.bench.cluster.client import Cluster

    return Cluster(scheduler)


def check_scheduler(scheduler: str | None) -> None:
    """Fail now, before anything is put on record, if a cluster was asked for and cannot be used."""
    with open_executor(scheduler=scheduler):
        pass
