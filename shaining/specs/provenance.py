"""The releases that made a study. They are noted as it runs, since it may be saved by other ones."""

import platform
import shlex
import sys
from collections.abc import Container, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

_PACKAGES = "shaining", "pm4py", "feeed", "gedi", "numpy", "scipy", "numba", "highspy"
# The key for the labels of the miners whose run times came with the package, and so from another machine.
SHIPPED_TIMES = "shipped_times"


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def made_here(command: str | None = None) -> dict[str, Any]:
    # Options can hold keys and private paths, and archives get shared. A caller that knows better says so.
    return {"command": command or shlex.quote(Path(sys.argv[0]).name), "versions": dict(_versions())}


def continued_here(provenance: Mapping[str, Any], timed_anew: Container[str] = ()) -> dict[str, Any]:
    """Return the provenance of a study that this release goes on to measure.

    `later_versions` lists the releases, other than its first, that have measured a part of the study.
    """
    if shipped := provenance.get(SHIPPED_TIMES):
        provenance = {**provenance, SHIPPED_TIMES: [label for label in shipped if label not in timed_anew]}
    later = list(provenance.get("later_versions", []))
    if _versions() in (provenance.get("versions"), *later):
        return dict(provenance)
    return {**provenance, "later_versions": [*later, dict(_versions())]}
