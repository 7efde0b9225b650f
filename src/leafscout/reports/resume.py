"""Pick up a JSON Lines file that a stopped run left."""

import json
import os
from pathlib import Path

from leafscout.errors import LeafscoutError

_ROW_START = b'{"path":'


def recover_results(file: Path) -> tuple[set[str], int]:
    """The absolute paths with a row, and how many were unreadable. Drops a half-written row."""
    done: set[str] = set()
    unreadable = whole_bytes = 0
    if not file.exists():
        return done, 0
    with file.open("rb") as rows:
        for number, row in enumerate(rows, 1):
            if not row.endswith(b"\n") and _ROW_START.startswith(row[: len(_ROW_START)]):
                os.truncate(file, whole_bytes)
                break
            try:
                result = json.loads(row)
                done.add(os.path.abspath(result["path"]))
                unreadable += result["status"] == "unreadable"
            except KeyError, TypeError, ValueError:
                raise LeafscoutError(f"cannot resume {file}: line {number} is no result") from None
            whole_bytes += len(row)
    return done, unreadable
