"""Tells whether a miner is still the one that began some work, also in another process."""

import dis
import hashlib
import io
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from shaining.miners.command import Command

_INSTALLED = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]


def fingerprint(part: object) -> str:
    """Of its code, and of the values, functions, modules and programs that this names.

    Where the code stands does not count, so a notebook's cell is the same after a restart. What it reads
    while it runs, such as a file of settings, is not seen.
    """
    described = io.BytesIO()
    _Describer(described).dump(part)
    return hashlib.sha256(described.getvalue()).hexdigest()[:32]


class _Describer(cloudpickle.Pickler):
    """Pickles each part in a form that is never read back, and holds no address, line or order of a set."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._met: dict[object, int] = {}

    def persistent_id(self, part: Any) -> Any:
        if isinstance(part, str):
            return part.encode(errors="replace").hex()  # without the memo, which tells equal strings apart
        if isinstance(part, set | frozenset):
            return sorted(map(fingerprint, part))
        if isinstance(part, CodeType):
            return [part.co_code, part.co_consts, part.co_names, part.co_varnames]
        if isinstance(part, Command):
            return [part.arguments, str(part.folder), [_content(path) for path in part.files()]]
        if isinstance(part, ModuleType):
            return self._package(part.__name__)
        if isinstance(part, FunctionType | type):
            return self._definition(part)
        return [part.__wrapped__] if _is_wrapper(part) else None

    def _definition(self, part: FunctionType | type) -> Any:
        if part in self._met:
            return self._met[part]
        self._met[part] = len(self._met)
        module = part.__module__ or ""
        named = [part.__qualname__, self._package(module)]
        if isinstance(part, type):
            if module != "__main__":
                return named
            return [named, part.__bases__, {key: _or_type(value) for key, value in vars(part).items()}]
        held = [_or_type(own) for own in (part.__defaults__, part.__kwdefaults__, *(part.__closure__ or ()))]
        if _is_installed(part.__code__.co_filename) or module.startswith("shaining."):
            return [named, held]
        steps = list(_steps(part.__code__))
        names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        imported = [self._package(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
        return [
            named,
            held,
            part.__code__,
            [_or_type(part.__globals__.get(name)) for name in names],
            imported,
        ]

    def _package(self, module: str) -> Any:
        """An installed one by its date, and any other by its source."""
        name = module.partition(".")[0]
        if name in self._met or name in ("", "__main__", "shaining", *sys.stdlib_module_names):
            return name
        self._met[name] = len(self._met)
        found = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
        if found is None:
            return name
        own = [Path(found.origin)] if found.has_location and found.origin else []
        if own and _is_installed(own[0]):
            return [name, own[0].stat().st_mtime_ns]
        folders = [Path(path) for path in found.submodule_search_locations or () if not _is_installed(path)]
        sources = sorted(path for folder in folders for path in folder.rglob("*.py"))
        return [name, [_content(path) for path in own + sources]]


def _is_wrapper(part: object) -> bool:
    """As `functools.cache` and `numba.njit` make."""
    return callable(part) and hasattr(part, "__wrapped__")


def _or_type(value: object) -> object:
    """A module's function may name what cannot be pickled, such as a lock."""
    if isinstance(value, FunctionType | type) or _is_wrapper(value):
        return value
    try:
        cloudpickle.dumps(value)
    except Exception:
        return type(value)
    return value


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)


def _is_installed(path: str | Path) -> bool:
    return any(map(Path(path).is_relative_to, _INSTALLED))


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
