"""The database of one data directory: locked to one process, migrated at start, with one writer."""

import fcntl
import logging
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
from sqlalchemy import URL, Engine, PoolProxiedConnection, create_engine, event
from sqlmodel import Session

from app.errors import DISK_FULL, StartupError, is_disk_full
from app.storage.disk_space import RESERVE_BYTES, empty_wal, set_aside, sweep
from shaining.errors import InputError

FILE_NAME = "shaining.db"
# A migration that erases data sets SQLite's `user_version` to this, until no trace of that data is on disk.
ERASURE_OWED = 1
# What belongs to a deleted row is left for `sweep`. Zeroing its pages would fill the WAL, and they go anyway.
_FOR_REMOVING = "PRAGMA foreign_keys = OFF; PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY;"
_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
_APP = Path(__file__).resolve().parents[1]
# A wheel carries the migrations inside the package, a checkout beside it.
MIGRATIONS = _APP / "alembic" if (_APP / "alembic").is_dir() else _APP.parent / "alembic"

logger = logging.getLogger("shaining.storage")


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder.resolve() / FILE_NAME
        self.scratch = self.path.parent / "scratch"
        self._reserve = self.path.parent / "reserve"
        self._writing = threading.Lock()
        self._state = object()
        self._readers = _engine(self.path, "BEGIN")
        self._writer = _engine(self.path, "BEGIN IMMEDIATE")
        self._remover = _engine(self.path, "BEGIN IMMEDIATE", _FOR_REMOVING)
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
        # SQLite needs room to open the database, and on a full disk these two have it.
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._reserve.unlink(missing_ok=True)
        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if unknown := self._revisions() - known:
            raise StartupError(
                f"{self.path} was written by a newer release of SHAining (format {min(unknown)}), and is "
                "left untouched. Upgrade SHAining, or set SHAINING_DATA_DIR to another directory."
            )
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")
        # Rebuilding a table drops it, which must not cascade: so foreign keys are off while migrating.
        with self._remover.begin() as config.attributes["connection"]:
            command.upgrade(config, "head")
        self.scratch.mkdir()
        self.shrink()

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
        """A token that stays the same object until the next write, and so can be the key of a cache."""
        return object() if self._writing.locked() else self._state

    def read(self) -> Session:
        """Open a session that sees one consistent state, and never waits for the writer."""
        return Session(self._readers)

    @contextmanager
    def write(self, makes_room: bool = False) -> Iterator[Session]:
        """Open a transaction, of which all or nothing is on disk at its end.

        One that `makes_room` deletes or cancels something, and may use the reserve of a full disk. The rows
        that belonged to what it deletes go at the next `shrink`.
        """
        with self._writing_turn(makes_room):
            engine = self._remover if makes_room else self._writer
            with Session(engine, expire_on_commit=False) as session, session.begin():
                yield session
                if not makes_room:
                    session.flush()
                    self._fill_reserve(session.connection().connection)
            self._state = object()

    def shrink(self) -> None:
        """Remove what nothing refers to any longer, and give its room back to the file system now."""
        with self._writing_turn(makes_room=True):
            with _unless_disk_full("freeing room"):
                sweep(self._remover)
            with _unless_disk_full("erasing what an upgrade removed"):
                self._finish_erasure()
            with _unless_disk_full("emptying the WAL"):
                empty_wal(self._remover)
            self._state = object()

    def _finish_erasure(self) -> None:
        """Write the file anew, since erased data stays in the unused parts of its pages and in the WAL."""
        with closing(self._writer.raw_connection()) as connection:
            if connection.execute("PRAGMA user_version").fetchone() == (ERASURE_OWED,):
                connection.execute("VACUUM")
                if empty_wal(self._remover):
                    connection.execute("PRAGMA user_version = 0")

    @contextmanager
    def _writing_turn(self, makes_room: bool) -> Iterator[None]:
        """Hold the write lock, so that no other write takes the reserve's space while it is released."""
        with self._writing, closing(self._remover.raw_connection()) as connection:
            try:
                if makes_room:
                    self._reserve.unlink(missing_ok=True)
                    # After this the WAL starts over, so many small deletions take no more room than one.
                    with _unless_disk_full("emptying the WAL"):
                        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                yield
            finally:
                # On a full disk it gets what there is, and only writes that make room succeed.
                with suppress(OSError):
                    self._fill_reserve(connection)

    def _fill_reserve(self, connection: PoolProxiedConnection) -> None:
        """Refill the reserve, and add the space that the database needs to take in its WAL."""
        (size,) = connection.execute(_SIZE).fetchone()
        set_aside(self._reserve, RESERVE_BYTES + max(size - self.path.stat().st_size, 0))

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()
        self._remover.dispose()
        self._lock.close()


@contextmanager
def read_from(path: Path) -> Iterator[Session]:
    """Open a reading session in a worker, whose server has the database open."""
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


@contextmanager
def _unless_disk_full(work: str) -> Iterator[None]:
    """Skip work that fails on a full disk, since the next deletion or start does it anyway."""
    try:
        yield
    except Exception as error:
        if not is_disk_full(error):
            raise
        logger.warning("put off until the disk has room", extra={"work": work})


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)


def _engine(path: Path, begin: str, pragmas: str = "PRAGMA foreign_keys = ON;") -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"isolation_level": None, "timeout": 10},
        pool_size=16,
        max_overflow=-1,
        hide_parameters=True,
    )
    pragmas += f" PRAGMA synchronous = FULL; PRAGMA journal_size_limit = {16 << 20};"
    event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    event.listen(engine, "begin", lambda connection: connection.connection.driver_connection.execute(begin))
    return engine
