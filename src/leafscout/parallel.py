"""Ordered, bounded-memory work on threads. Pillow and ONNX Runtime both release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def core_count() -> int:
    return os.process_cpu_count() or 1


def map_ordered[T, R](
    work: Callable[[T], R], items: Iterable[T], threads: int | None = None
) -> Iterator[R]:
    """Like `map`, reading only a few items ahead of the consumer."""
    threads = threads or core_count()
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(work, items, buffersize=4 * threads)
    finally:
        pool.shutdown(cancel_futures=True)
