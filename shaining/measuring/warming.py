"""Load, and on first use compile, what a process needs: by running it on a tiny log."""

import os
from contextlib import suppress
from tempfile import TemporaryFile

from shaining.features.worker_tasks import warm_features
from shaining.generators.recipes import VERSIONS
from shaining.logs import Log
from shaining.miners import DEFAULT_MINERS, MINERS, Miner
from shaining.numerics.jit import cache_folder
from shaining.registry import load

_LOG = Log.from_traces(["abcd", "acbd", "aed", "abcfbcd"])


def warm_generator(*names: str) -> None:
    """Load the kernels of the named generators, or by default of all that have kernels."""
    from shaining.generators.draws import warm_up

    for name in VERSIONS:
        if name in names or not names:
            warm_up(name)


def warm_miner(miner: Miner) -> None:
    # A miner that cannot be imported fails again in its measurement, where the cause is recorded.
    with suppress(Exception):
        discover = load(miner.discover)
        if discover.__module__.startswith("shaining."):
            discover(_LOG, **miner.complete({}))


def warm_metrics() -> None:
    from shaining.metrics.warming import warm_up

    warm_up()


def warm_all() -> None:
    """Load the kernels of everything that a default study needs."""
    warm_features()
    warm_generator()
    for name in DEFAULT_MINERS:
        warm_miner(MINERS[name])
    warm_metrics()
    with suppress(OSError):
        cache_folder().touch()


def can_keep_kernels() -> bool:
    """Whether what one process compiles can be saved for the others."""
    try:
        cache_folder().parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=cache_folder().parent).close()
    except OSError:
        return False
    return True


def kernels_compiled() -> bool:
    """Whether `warm_all` has run for this install, so that it now takes seconds and not a minute."""
    return os.path.exists(cache_folder())  # unlike Path.exists, it is False where access is denied
