"""Label lists: CSV with the columns path and label, and optionally group and split."""

import csv
import io
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PureWindowsPath

from leafscout.datasets.sample import SPLIT_SPELLINGS, Sample
from leafscout.errors import LeafscoutError
from leafscout.photos.find import find_photos

_COLUMNS = {
    **dict.fromkeys(("path", "file", "filename", "filepath", "image", "photo"), "path"),
    **dict.fromkeys(("label", "class", "disease", "diagnosis"), "label"),
    "group": "group",
    "split": "split",
}


def read_manifest(file: Path, source: str) -> list[Sample]:
    locate = _Locator(file.parent)
    samples = []
    for line, row in _rows(file):
        try:
            if not row.get("path") or not row.get("label"):
                raise LeafscoutError("each row needs a path and a label")
            split = row.get("split", "").lower()
            if split and split not in SPLIT_SPELLINGS:
                raise LeafscoutError(f"the split is {split!r}, not train, val or test")
            path, group = locate(row["path"]), row.get("group") or None
        except LeafscoutError as error:
            raise LeafscoutError(f"{file}, line {line}: {error}") from None
        samples.append(Sample(path, row["label"], source, group, SPLIT_SPELLINGS.get(split)))
    return samples


def write_manifest(samples: Iterable[Sample], file: Path) -> None:
    """Paths are relative to the file, and start with `./` so that none reads as a formula."""
    with file.open("w", encoding="utf-8", errors="surrogateescape", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(("path", "label", "group", "split"))
        for sample in samples:
            path = Path(os.path.relpath(sample.path, file.parent)).as_posix()
            writer.writerow((f"./{path}", _guard(sample.label), _guard(sample.group), sample.split))


def _guard(cell: str | None) -> str | None:
    return f"'{cell}" if cell and cell[0] in "=+-@'" else cell


def _rows(file: Path) -> list[tuple[int, dict[str, str]]]:
    """The rows below the header, which is the first row that names a path and a label."""
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise LeafscoutError(f"{file} is not UTF-8 text: save it as 'CSV UTF-8'") from None
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                header = [_COLUMNS.get("".join(filter(str.isalpha, c.lower())), "") for c in cells]
                if "path" not in header or "label" not in header:
                    continue
                if twice := {name for name in header if name and header.count(name) > 1}:
                    raise LeafscoutError(f"{file} has two columns that could be the {min(twice)}")
                return [
                    (reader.line_num, dict(zip(header, map(_unguard, row), strict=False)))
                    for row in reader
                    if any(cell.strip() for cell in row)
                ]
        except csv.Error as error:
            raise LeafscoutError(f"{file}, line {reader.line_num}: {error}") from None
    raise LeafscoutError(f"{file} needs a header row with the columns path and label")


def _unguard(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@", "''")) else cell


class _Locator:
    """Find a listed photo even if its path has another letter case or another machine's root."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_ending = cache(self._index)

    def __call__(self, listed: str) -> str:
        for spelling in (listed, listed.replace("\\", "/")):
            if os.path.isfile(path := self._root / spelling):
                return os.fspath(path)
        parts = PureWindowsPath(listed.casefold()).parts
        # Only an absolute path may lose its start: `rust/1.jpg` is never `healthy/1.jpg`.
        for start in range(len(parts) if PureWindowsPath(listed).root else 1):
            matches = [
                path
                for path, depth in self._by_ending().get(parts[start:], ())
                if not start or depth == len(parts) - start
            ]
            if len(matches) > 1:
                raise LeafscoutError(f"{listed} could be {matches[0]} or {matches[1]}")
            if matches:
                return matches[0]
        return os.fspath(self._root / listed)  # Reported when it is read, like any bad photo.

    def _index(self) -> dict[tuple[str, ...], list[tuple[str, int]]]:
        index: dict[tuple[str, ...], list[tuple[str, int]]] = {}
        for path in find_photos([self._root]):
            parts = tuple(part.casefold() for part in Path(path).relative_to(self._root).parts)
            for start in range(len(parts)):
                index.setdefault(parts[start:], []).append((path, len(parts)))
        return index
