"""Progress and notes go to stderr, so that stdout holds only results."""

import sys
from collections.abc import Iterable, Iterator


def track[T](items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    """Show a bar while `items` is consumed, if a person is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        yield from progress.track(items, total, description=description)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Control characters in a file name must not reach the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)
