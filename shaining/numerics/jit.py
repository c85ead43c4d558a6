"""The one JIT policy: kernels are cached on disk, in a folder named after all the source that they may use.

numba's own check sees only the file of the kernel that is called, not those of the kernels that it calls.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar, cast

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


@cache
def cache_folder(package: Path = Path(__file__).parents[1]) -> Path:
    """Return the folder of a package's compiled kernels, which installs with the same source share.

    It is under SHAINING_CACHE_DIR, or else the user's cache folder, so that the install can be read-only.
    """
    parents = takewhile(lambda folder: (folder / "__init__.py").exists(), package.parents)
    above = [path for parent in parents for path in parent.glob("*kernels.py")]
    sources = sorted([Path(__file__), *above, *package.rglob("*kernels.py"), *package.rglob("formulas.py")])
    compiler = f"{sys.version} {version('numba')} {version('numpy')}".encode()
    digest = hashlib.sha256(compiler + b"".join(path.read_bytes() for path in sources))
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shaining"
    return Path(os.environ.get("SHAINING_CACHE_DIR") or default) / f"{package.name}-{digest.hexdigest()[:16]}"


def kernel(function: Kernel, **options: Any) -> Kernel:
    """Compile on first use. Kernels live in files named `*kernels.py`, which are imported late.

    A kernel calls only kernels of its own package and of the packages that contain it.
    """
    import numba

    from shaining.numerics.kernel_cache import KernelCache

    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = KernelCache(function)  # as `cache=True` does with numba's own class
    return cast(Kernel, compiled)


def inner(function: Kernel) -> Kernel:
    """A kernel that allocates nothing, and so need not count references to the arrays that it is given.

    With a named tuple of many arrays, that counting costs several times as much as a short function's work.
    """
    return kernel(function, _nrt=False)


def inlined(function: Kernel) -> Kernel:
    """An `inner` kernel that is copied into each caller, for a hot loop.

    A call passes seven words per array, and LLVM will not inline a function with so many of them by itself.
    """
    return kernel(function, _nrt=False, forceinline=True)
