"""A compiled kernel is never older than the source of a kernel that it may call."""

import os
import shutil
import subprocess
import sys

import pytest

from shaining.numerics.jit import cache_folder

FILES = ("top/a_kernels.py", "top/own/b_kernels.py", "top/other/c_kernels.py", "outside_kernels.py")


@pytest.mark.parametrize(
    ("edited", "compiles_again"), list(zip(FILES, (True, True, False, False), strict=True))
)
def test_a_package_compiles_again_after_an_edit_of_its_own_or_its_parents_kernels(
    tmp_path, edited, compiles_again
):
    for package in ("top", "top/own", "top/other"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").touch()
    for name in FILES:
        (tmp_path / name).write_text("LIMIT = 1")
    before = cache_folder.__wrapped__(tmp_path / "top/own")
    (tmp_path / edited).write_text("LIMIT = 2")
    assert (cache_folder.__wrapped__(tmp_path / "top/own") != before) == compiles_again


KERNELS = """
from shaining.numerics.jit import kernel

@kernel
def double(number):
    return 2 * number

@kernel
def triple(number):
    return 3 * number
"""
# File modes do not bind root, so the process is refused every write in Python's audit hook.
CALL = """
import errno, os, sys
def refuse_writes(event, arguments):
    if event == "os.mkdir" or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(errno.EROFS, "Read-only file system")
import numba
if sys.argv[1] == "read-only":
    sys.addaudithook(refuse_writes)
import tiny_kernels
for name in sys.argv[2:]:
    called = getattr(tiny_kernels, name)
    print(called(7), "loaded" if called.stats.cache_hits else "compiled")
"""


def call_in(folder, cache, *arguments):
    env = os.environ | {"SHAINING_CACHE_DIR": str(cache)}
    command = [sys.executable, "-B", "-c", CALL, *arguments]
    return subprocess.check_output(command, cwd=folder, env=env, text=True).splitlines()


def test_kernels_are_read_from_a_folder_that_cannot_be_written_and_others_are_compiled(tmp_path):
    (tmp_path / "tiny_kernels.py").write_text(KERNELS)

    def call(*arguments, cache="cache"):
        return call_in(tmp_path, tmp_path / cache, *arguments)

    assert call("read-only", "double") == ["14 compiled"]
    assert call("writable", "double", cache="tiny_kernels.py/no folder") == ["14 compiled"]
    assert call("writable", "double") == ["14 compiled"]
    assert call("read-only", "double", "triple") == ["14 loaded", "21 compiled"]


def test_a_second_install_loads_the_kernels_that_the_first_has_compiled(tmp_path):
    first, second = tmp_path / "first/package", tmp_path / "second/package"
    first.mkdir(parents=True)
    (first / "tiny_kernels.py").write_text(KERNELS)
    shutil.copytree(first, second, copy_function=shutil.copy)
    assert call_in(first, tmp_path / "cache", "writable", "double") == ["14 compiled"]
    assert call_in(second, tmp_path / "cache", "writable", "double") == ["14 loaded"]
