"""Freeing space on a full disk.

SQLite writes every page that it changes to its WAL first, so even deleting takes room. A file of zeros keeps
some room back for that. A large deletion is split into steps that fit into it.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from sqlalchemy import ColumnElement, Engine, Table, TextClause, delete, select, text, tuple_
from sqlmodel import SQLModel

from app.errors import is_disk_full
from app.storage.logs import UNUSED

_Condition = ColumnElement[bool] | TextClause

RESERVE_BYTES = 4 << 20
_ZEROS = memoryview(bytes(1 << 20))
_LARGEST_STEP = 1 << 18
# Keys are given out in order and never again, so those that no job has are those of deleted jobs.
_OF_DELETED_JOB = """job IN (
    WITH RECURSIVE given(key) AS (
        SELECT seq FROM sqlite_sequence WHERE name = 'job' UNION ALL SELECT key - 1 FROM given WHERE key > 1)
    SELECT key FROM given EXCEPT SELECT key FROM job)"""


def set_aside(reserve: Path, n_bytes: int) -> None:
    """Give the file this size. Its bytes are really written, since a sparse file holds no room."""
    with reserve.open("ab", buffering=0) as file:
        while (missing := n_bytes - file.tell()) > 0:
            file.write(_ZEROS[:missing])
        if missing:
            file.truncate(n_bytes)


def sweep(engine: Engine) -> None:
    """Delete the rows that nothing refers to any longer, and give their pages back to the file system."""
    for table, is_unused in _unused_rows():
        _in_steps(engine, partial(_delete_rows, engine, table, is_unused))
    _in_steps(engine, partial(_drop_free_pages, engine))


def empty_wal(engine: Engine) -> bool:
    """Move the WAL into the database's file. Return False if a reader kept that from finishing."""
    with closing(engine.raw_connection()) as connection:
        return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _unused_rows() -> Iterator[tuple[Table, _Condition]]:
    tables = SQLModel.metadata.tables
    for table in tables.values():
        if any(key.references(tables["job"]) for key in table.foreign_keys):
            yield table, text(_OF_DELETED_JOB)
    for name, is_unused in UNUSED.items():
        yield tables[name], is_unused


def _delete_rows(engine: Engine, table: Table, is_unused: _Condition, limit: int) -> bool:
    chosen = select(*table.primary_key).where(is_unused).limit(limit).correlate(None)
    with engine.begin() as connection:
        return (
            connection.execute(delete(table).where(tuple_(*table.primary_key).in_(chosen))).rowcount == limit
        )


def _drop_free_pages(engine: Engine, limit: int) -> bool:
    with closing(engine.raw_connection()) as connection:
        # The statement drops one page at each step, and only a script is stepped to its end.
        connection.executescript(f"PRAGMA incremental_vacuum({limit})")
        return bool(connection.execute("PRAGMA freelist_count").fetchone()[0])


def _in_steps(engine: Engine, step: Callable[[int], bool]) -> None:
    """Call `step(size)` until it returns False. If it fails even with an empty WAL, halve the size."""
    size, is_left, is_wal_empty = _LARGEST_STEP, True, False
    while is_left:
        try:
            is_left, is_wal_empty = step(size), False
        except Exception as error:
            if is_wal_empty:
                size //= 2
            if not (is_disk_full(error) and size):
                raise
            empty_wal(engine)
            is_wal_empty = True
