"""Where, and in what precision, training runs."""

import ctypes
import platform

import torch
from torch import nn

from leafscout.training import team

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, which must then clear the pages again."""
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_M_MMAP_MAX, 0)
        library.mallopt(_M_TRIM_THRESHOLD, 2**30)


def best_device() -> torch.device:
    return torch.device(f"cuda:{team.local_rank()}" if torch.cuda.is_available() else "cpu")


def trains_in_bfloat16(network: nn.Module) -> bool:
    """On a CPU, a depthwise convolution's gradient is many times slower in it."""
    depthwise = any(
        isinstance(layer, nn.Conv2d)
        and 1 < layer.groups == layer.in_channels
        and layer.weight.requires_grad
        for layer in network.modules()
    )
    return has_bfloat16() and (torch.cuda.is_available() or not depthwise)


def has_bfloat16() -> bool:
    """In hardware: emulated, it is slower than float32."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
