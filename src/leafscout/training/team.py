"""The processes that torchrun starts to train one run together. Alone, all of this does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

# The others wait while the leader does such work as training a GAN.
_PATIENCE = timedelta(hours=24)


@contextmanager
def joined() -> Iterator[None]:
    if not distributed.is_torchelastic_launched():
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(local_rank())
    backend = "nccl" if torch.cuda.is_available() else "gloo"
    distributed.init_process_group(backend, timeout=_PATIENCE)
    try:
        if leads():
            yield
        else:
            with open(os.devnull, "w") as nowhere, redirect_stderr(nowhere):
                yield
    finally:
        distributed.destroy_process_group()


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def _rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def on_this_machine() -> int:
    return int(os.environ["LOCAL_WORLD_SIZE"]) if distributed.is_initialized() else 1


def local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", 0))


def leads() -> bool:
    """Only the leader writes to the run's folder."""
    return _rank() == 0


def own_share() -> slice:
    """Of each batch, so that a batch's size means the same for any number of processes."""
    return slice(_rank(), None, size())


def meet() -> None:
    if distributed.is_initialized():
        distributed.barrier()


@contextmanager
def leader_first() -> Iterator[None]:
    if not leads():
        meet()
    yield
    if leads():
        meet()


def leaders[T](value: T) -> T:
    """The leader's `value`, for all."""
    held: list[Any] = [value]
    if distributed.is_initialized():
        distributed.broadcast_object_list(held, 0)
    return held[0]  # type: ignore[no-any-return]
