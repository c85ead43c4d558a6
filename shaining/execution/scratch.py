"""A folder for the files of the programs that this process starts. Neither outlasts it, however it ends.

A killed process cleans nothing up, so a second one waits for its end: this file, run as a script. It knows
the programs by their TMPDIR, which their own children inherit even if they leave the process group.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder. When the block ends, so does each process that has it as its TMPDIR."""
    root, _ = _watched_folder()
    earlier = set(psutil.pids())
    with tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as folder:
        try:
            yield Path(folder)
        finally:
            _end_users(folder, earlier)


@cache
def _watched_folder() -> tuple[str, subprocess.Popen[bytes]]:
    folder = tempfile.mkdtemp(prefix="shaining-")
    watcher = [sys.executable, "-P", __file__, folder]
    return folder, subprocess.Popen(watcher, stdin=subprocess.PIPE, start_new_session=True)


def _end_users(folder: str, others: Iterable[int] = ()) -> None:
    """Kill the processes whose TMPDIR is in the folder, and any that they start meanwhile."""
    seen = set(others)
    while True:
        new = set(psutil.pids()) - seen
        seen |= new
        if not [pid for pid in new if _end_if_user(pid, folder)]:
            return


def _end_if_user(pid: int, folder: str) -> bool:
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        if Path(process.environ().get("TMPDIR", "")).is_relative_to(folder):
            process.kill()
            return True
    return False


if __name__ == "__main__":
    sys.stdin.buffer.read()
    _end_users(sys.argv[1])
    shutil.rmtree(sys.argv[1], ignore_errors=True)
