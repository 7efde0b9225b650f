"""Aligned columns of plain text."""

from collections.abc import Iterable, Sequence

from leafscout.progress import printable


def text_table(rows: Iterable[Sequence[object]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
