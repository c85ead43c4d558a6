"""The database of one data directory: locked to one process, migrated at start, with one writer."""

import fcntl
import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Engine, create_engine, event
from sqlmodel import Session

from app.errors import DISK_FULL, StartupError, is_disk_full
from shaining.errors import InputError

FILE_NAME = "shaining.db"
# A migration that erases data sets SQLite's `user_version` to this, until no trace of that data is on disk.
ERASURE_OWED = 1
_APP = Path(__file__).resolve().parents[1]
# A wheel carries the migrations inside the package, a checkout beside it.
MIGRATIONS = _APP / "alembic" if (_APP / "alembic").is_dir() else _APP.parent / "alembic"


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder.resolve() / FILE_NAME
        self.scratch = self.path.parent / "scratch"
        self._writing = threading.Lock()
        self._state = object()
        self._readers = _engine(self.path, "BEGIN")
        self._writer = _engine(self.path, "BEGIN IMMEDIATE")
        try:
            # Uploaded logs are for the service's user alone.
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._lock = (folder / "lock").open("a")
        except OSError as error:
            raise StartupError(
                f"Cannot write to the data directory {folder}: {error.strerror}. Set SHAINING_DATA_DIR."
            ) from None
        try:
            self._open()
        except BaseException as error:
            self.close()
            if is_disk_full(error):
                raise StartupError(DISK_FULL) from error
            raise

    def _open(self) -> None:
        try:
            # The kernel frees this lock however the process ends.
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(
                f"Another SHAining process uses {self.path.parent}. "
                "Stop it, or set SHAINING_DATA_DIR to another directory."
            ) from None
        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if unknown := self._revisions() - known:
            raise StartupError(
                f"{self.path} was written by a newer release of SHAining (format {min(unknown)}), and is "
                "left untouched. Upgrade SHAining, or set SHAINING_DATA_DIR to another directory."
            )
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;")
        # Rebuilding a table drops it, which must not cascade: so foreign keys are off while migrating.
        migrating = _engine(self.path, "BEGIN IMMEDIATE", foreign_keys=False)
        with migrating.begin() as config.attributes["connection"]:
            command.upgrade(config, "head")
        migrating.dispose()
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        self._finish_erasure()

    def _finish_erasure(self) -> None:
        """Write the file anew, since erased data stays in the unused parts of its pages and in the WAL."""
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            if connection.execute("PRAGMA user_version").fetchone() == (ERASURE_OWED,):
                connection.execute("VACUUM")
                is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    connection.execute("PRAGMA user_version = 0")

    def _revisions(self) -> set[str]:
        if not self.path.exists():
            return set()
        try:
            with closing(_read_only(self.path)) as connection:
                if not connection.execute("PRAGMA table_info(alembic_version)").fetchall():
                    return set()
                return {row[0] for row in connection.execute("SELECT version_num FROM alembic_version")}
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_READONLY_ROLLBACK:
                # Killed while it was being made: only then is there a journal, and it holds no data yet.
                return set()
            raise StartupError(f"{self.path} cannot be read: {error}. Restore it from a backup.") from error

    @property
    def state(self) -> object:
        """The same object for as long as nothing is written, and so for as long as what was read holds."""
        return object() if self._writing.locked() else self._state

    def read(self) -> Session:
        """One consistent view, which never waits for the writer."""
        return Session(self._readers)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction: all of it is on disk at the end, or none."""
        with self._writing:
            with Session(self._writer, expire_on_commit=False) as session, session.begin():
                yield session
            self._state = object()

    def shrink(self) -> None:
        """Give freed pages back to the file system now, and not at some later checkpoint."""
        with self._writing, closing(self._writer.raw_connection()) as connection, suppress(sqlite3.Error):
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()
        self._lock.close()


@contextmanager
def read_from(path: Path) -> Iterator[Session]:
    """One consistent view, for a worker of the process that has the database open."""
    engine = _engine(path, "BEGIN")
    try:
        with Session(engine) as session:
            yield session
    finally:
        engine.dispose()


def back_up(folder: Path, target: Path) -> None:
    """Write a consistent copy of a data directory's database to a new file, also while it is served."""
    source = folder.resolve() / FILE_NAME
    if not source.is_file():
        raise InputError(f"There is no database in {folder}. Set SHAINING_DATA_DIR to the service's.")
    if target.exists():
        raise InputError(f"{target} exists already. Name a new file.")
    try:
        with TemporaryDirectory(dir=target.parent) as scratch:
            copy = Path(scratch, FILE_NAME)
            copy.touch(0o600)
            with closing(_read_only(source)) as theirs, closing(sqlite3.connect(copy)) as ours:
                theirs.backup(ours)
            os.replace(copy, target)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Cannot write the backup {target}: {error}. Choose another place.") from error


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)


def _engine(path: Path, begin: str, foreign_keys: bool = True) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"isolation_level": None, "timeout": 10},
        pool_size=16,
        max_overflow=-1,
        hide_parameters=True,
    )
    pragmas = (
        f"PRAGMA foreign_keys = {foreign_keys}; PRAGMA synchronous = FULL; "
        f"PRAGMA journal_size_limit = {16 << 20};"
    )
    event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    event.listen(engine, "begin", lambda connection: connection.connection.driver_connection.execute(begin))
    return engine
