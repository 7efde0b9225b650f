"""Hand photos out to the workers, and gather the results in order."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from itertools import batched

from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError

from leafscout.cluster.worker import SentModel, diagnose_share
from leafscout.diagnosis.model import Model
from leafscout.diagnosis.result import Diagnosis
from leafscout.errors import LeafscoutError
from leafscout.parallel import core_count
from leafscout.photos.find import S3
from leafscout.progress import note

type Share = tuple[str, ...]

# Photos in a task: enough to hide the scheduler's millisecond or two.
_SHARE = 16
_TASKS_A_THREAD = 4
# Past this, the threads of one process wait for each other's Python code.
_THREADS_A_PROCESS = 4


class Workers:
    """Dask runs a lost worker's tasks again elsewhere. Only a few tasks are ever out at once."""

    def __init__(self, client: Client, plugin: str, *, leaves: bool) -> None:
        self._client, self._plugin, self._leaves = client, plugin, leaves

    def diagnose(self, paths: Iterable[str]) -> Iterator[Diagnosis]:
        sent: deque[tuple[Share, Future[list[Diagnosis]]]] = deque()
        for share in batched(paths, _SHARE, strict=False):
            sent.append((share, self._submit(share)))
            # Asked each time, since a queueing system starts workers when it can.
            threads = self._client.scheduler_info(n_workers=0)["total_threads"]
            while len(sent) > _TASKS_A_THREAD * max(threads, 1):
                yield from self._gather(*sent.popleft())
        while sent:
            yield from self._gather(*sent.popleft())

    def _submit(self, share: Share) -> Future[list[Diagnosis]]:
        places = [_place(path) for path in share]
        return self._client.submit(diagnose_share, self._plugin, places, self._leaves, pure=False)

    def _gather(self, share: Share, future: Future[list[Diagnosis]]) -> Iterator[Diagnosis]:
        try:
            results = future.result()
        except KilledWorker:
            if len(share) > 1:
                for path in share:
                    yield from self._gather((path,), self._submit((path,)))
                return
            results = [Diagnosis.unreadable("reading it stopped several workers")]
        for path, result in zip(share, results, strict=True):
            yield result.model_copy(update={"path": path})


@contextmanager
def connect(address: str, model: Model, *, leaves: bool) -> Iterator[Workers]:
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    plugin = SentModel(model)
    with ExitStack() as stack:
        target = stack.enter_context(_local_cluster()) if address.lower() == "local" else address
        try:
            client = stack.enter_context(Client(target, timeout=10))
        except (OSError, ValueError) as error:
            raise LeafscoutError(f"no Dask scheduler answers at {address}: {error}") from None
        try:
            client.register_plugin(plugin)
            if not client.nthreads():
                note("Waiting for workers")
            yield Workers(client, plugin.name, leaves=leaves)
        except ModuleNotFoundError:
            raise LeafscoutError("the scheduler and each worker need leafscout[cluster]") from None
        except CancelledError, CommClosedError, ClosedClientError:
            raise LeafscoutError("lost the scheduler. With --resume, a job goes on") from None
        finally:
            with suppress(Exception):  # The scheduler may be gone, in any of many ways.
                client.unregister_worker_plugin(plugin.name)


def _local_cluster() -> LocalCluster:
    """Workers run whatever they are sent, so even on this machine only its own keys get in."""
    processes = -(-core_count() // _THREADS_A_PROCESS)
    return LocalCluster(
        n_workers=processes,
        threads_per_worker=core_count() // processes,
        host="127.0.0.1",
        dashboard_address=None,
        security=True,
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )


def _place(path: str) -> str | None:
    if path.startswith(S3):
        return path
    return os.path.join(os.getcwd(), path) if os.path.exists(path) else None
