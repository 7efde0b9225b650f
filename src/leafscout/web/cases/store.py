"""Cases and their photos in one SQLite file. A write is on the disk when its method returns."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from leafscout.advice.advise import advise
from leafscout.diagnosis.result import Diagnosis
from leafscout.errors import LeafscoutError
from leafscout.web.cases.case import Answer, Case, CasePage, Review, priority
from leafscout.web.cases.schema import migrate, transaction
from leafscout.web.limits import CASES_A_PAGE

FILE_NAME = "cases.sqlite"
_CASES = "cases LEFT JOIN reviews USING (id)"


class QueueFullError(LeafscoutError):
    """Too many cases are waiting for the adviser."""


class Submission(NamedTuple):
    photo: bytes
    preview: bytes
    diagnosis: Diagnosis
    tomato: bool
    note: str = ""
    place: str = ""


class Labelled(NamedTuple):
    id: int
    label: str
    grower: str
    sent_at: str
    photo_sha256: str


class CaseStore:
    """Safe across threads and processes. `grower` is a grower's secret key, stored as a hash."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / FILE_NAME
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.file.touch(mode=0o600)
        try:
            with self._connect() as database:
                migrate(database)
        except (sqlite3.Error, LeafscoutError) as error:
            raise LeafscoutError(f"cannot open {self.file}: {error}") from None

    def key(self, name: Literal["access", "adviser"], *, renew: bool = False) -> str:
        """Made on first use and then kept, so that links outlive a restart."""
        with self._connect() as database:
            database.execute(
                f"INSERT OR {'REPLACE' if renew else 'IGNORE'} INTO keys VALUES (?, ?)",
                (name, secrets.token_hex(16)),
            )
            query = database.execute("SELECT value FROM keys WHERE name = ?", (name,))
            return str(query.fetchone()[0])

    def add(self, grower: str, sent: Submission, max_waiting: int) -> Case:
        """The same photo again, as after a lost reply, is the same case with the newer words."""
        identity = (_digest(grower.encode()), _digest(sent.photo))
        with self._connect() as database, transaction(database):
            if earlier := database.execute(
                "UPDATE cases SET note = coalesce(nullif(?, ''), note),"
                " place = coalesce(nullif(?, ''), place)"
                " WHERE grower = ? AND photo_sha256 = ? RETURNING id",
                (sent.note, sent.place, *identity),
            ).fetchall():
                return _page(database, "id = ?", earlier[0]["id"]).cases[0]
            if _count(database, "label IS NULL") >= max_waiting:
                raise QueueFullError(f"{max_waiting} cases are already waiting for the adviser")
            words = (_now(), sent.note, sent.place, sent.diagnosis.model_dump_json())
            number = database.execute(
                "INSERT INTO cases (grower, photo_sha256, sent_at, note, place, diagnosis,"
                " tomato, urgency, certainty) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*identity, *words, sent.tomato, *priority(sent.diagnosis)),
            ).lastrowid
            database.execute(
                "INSERT INTO photos VALUES (?, ?, ?)", (number, sent.preview, sent.photo)
            )
            return _page(database, "id = ?", number).cases[0]

    def sent_by(self, grower: str, offset: int = 0) -> CasePage:
        with self._connect() as database:
            return _page(database, "grower = ?", _digest(grower.encode()), offset=offset)

    def waiting(self, offset: int = 0) -> CasePage:
        with self._connect() as database:
            return _page(database, "label IS NULL", order="urgency, certainty, id", offset=offset)

    def reviewed(self, offset: int = 0) -> CasePage:
        with self._connect() as database:
            return _page(database, "label NOT NULL", order="reviewed_at DESC, id", offset=offset)

    def review(self, number: int, answer: Answer) -> Case | None:
        """Replaces any earlier answer. None if there is no such case."""
        with self._connect() as database, transaction(database):
            database.execute(
                "INSERT OR REPLACE INTO reviews SELECT id, ?, ?, ? FROM cases WHERE id = ?",
                (answer.label, answer.note, _now(), number),
            )
            return next(iter(_page(database, "id = ?", number).cases), None)

    def belongs_to(self, number: int, grower: str) -> bool:
        with self._connect() as database:
            return bool(_count(database, "id = ? AND grower = ?", number, _digest(grower.encode())))

    def delete(self, number: int) -> None:
        with self._connect() as database:
            database.execute("DELETE FROM cases WHERE id = ?", (number,))

    def photo(self, number: int, kind: Literal["preview", "original"]) -> bytes | None:
        with self._connect() as database:
            row = database.execute(f"SELECT {kind} FROM photos WHERE id = ?", (number,)).fetchone()
            return bytes(row[0]) if row else None

    def labelled(self) -> list[Labelled]:
        """Every reviewed case, the latest answer last."""
        with self._connect() as database:
            query = f"SELECT {', '.join(Labelled._fields)} FROM {_CASES} WHERE label NOT NULL"
            return [Labelled(*row) for row in database.execute(f"{query} ORDER BY reviewed_at, id")]

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.file, timeout=30, autocommit=True)) as database:
            database.row_factory = sqlite3.Row
            database.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON"
            )
            yield database


def _count(database: sqlite3.Connection, where: str, *values: object) -> int:
    query = database.execute(f"SELECT count(*) FROM {_CASES} WHERE {where}", values)
    return int(query.fetchone()[0])


def _page(
    database: sqlite3.Connection,
    where: str,
    *values: object,
    order: str = "id DESC",
    offset: int = 0,
) -> CasePage:
    rows = database.execute(
        f"SELECT * FROM {_CASES} WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?",
        (*values, CASES_A_PAGE, offset),
    )
    return CasePage(cases=tuple(map(_case, rows)), total=_count(database, where, *values))


def _case(row: sqlite3.Row) -> Case:
    review = None
    if (label := row["label"]) is not None:
        advice = advise((label,), sure=True, late_blight_possible=False) if row["tomato"] else None
        review = Review(
            label=label, note=row["answer"], reviewed_at=row["reviewed_at"], advice=advice
        )
    return Case(
        id=row["id"],
        sent_at=row["sent_at"],
        note=row["note"],
        place=row["place"],
        diagnosis=Diagnosis.model_validate_json(row["diagnosis"]),
        review=review,
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
