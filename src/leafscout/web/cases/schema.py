"""The tables, as the steps that build them. A released step never changes: add another."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from leafscout.errors import LeafscoutError

APPLICATION_ID = int.from_bytes(b"leaf")

MIGRATIONS = (
    """
    CREATE TABLE keys (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
    CREATE TABLE cases (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        grower TEXT NOT NULL,
        photo_sha256 TEXT NOT NULL,
        sent_at TEXT NOT NULL,
        note TEXT NOT NULL,
        place TEXT NOT NULL,
        diagnosis TEXT NOT NULL,
        tomato INTEGER NOT NULL,
        urgency INTEGER NOT NULL,
        certainty REAL NOT NULL,
        UNIQUE (grower, photo_sha256)
    ) STRICT;
    CREATE TABLE photos (
        id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
        preview BLOB NOT NULL,
        original BLOB NOT NULL
    ) STRICT;
    """,
    """
    CREATE TABLE reviews (
        id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
        label TEXT NOT NULL,
        answer TEXT NOT NULL,
        reviewed_at TEXT NOT NULL
    ) STRICT;
    CREATE INDEX queue_order ON cases (urgency, certainty);
    """,
)


def migrate(database: sqlite3.Connection, steps: Sequence[str] = MIGRATIONS) -> None:
    """Take all missing steps or none. `database` must be in autocommit mode."""
    with transaction(database):
        (version,) = database.execute("PRAGMA user_version").fetchone()
        (application,) = database.execute("PRAGMA application_id").fetchone()
        (tables,) = database.execute("SELECT count(*) FROM sqlite_schema").fetchone()
        if tables and application != APPLICATION_ID:
            raise LeafscoutError("it belongs to another program")
        if version > len(steps):
            raise LeafscoutError("it was made by a newer leafscout: upgrade to use it")
        for number, step in enumerate(steps[version:], version + 1):
            database.executescript(
                f"{step}; PRAGMA user_version = {number}; PRAGMA application_id = {APPLICATION_ID}"
            )


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Holds the write lock from the start, so what was read still holds at the commit."""
    database.execute("BEGIN IMMEDIATE")
    try:
        yield
        database.execute("COMMIT")
    finally:
        if database.in_transaction:
            database.execute("ROLLBACK")
