"""Choosing a device, and setting it up for training."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fsbench.core.errors import InputError
from fsbench.core.threads import one_thread


def resolve_devices(name: str) -> list[str]:
    """The devices that `auto`, `cpu`, `cuda` or `cuda:N` stands for on this machine."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise InputError(f"Unknown device {name!r}; choose auto, cpu, cuda or cuda:N.")
    if name == "cpu":
        return ["cpu"]
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name == "auto":
        return gpus or ["cpu"]
    if not gpus:
        raise InputError(
            f"Device {name} was asked for, but PyTorch {torch.__version__} sees no CUDA GPU; "
            "use --device cpu."
        )
    if name != "cuda" and name not in gpus:
        raise InputError(f"There is no device {name}; choose from: {', '.join(gpus)}.")
    return gpus if name == "cuda" else [name]


@contextmanager
def training_on(device: torch.device) -> Iterator[None]:
    """On a GPU, allow TF32. On a CPU, use one thread, so that results repeat exactly, and flush
    denormals, which sparse networks make in quantity and which are very slow."""
    if device.type == "cuda":
        precision = torch.get_float32_matmul_precision()
        torch.set_float32_matmul_precision("high")
        try:
            with torch.cuda.device(device):
                yield
        finally:
            torch.set_float32_matmul_precision(precision)
        return
    threads, was_flushing = torch.get_num_threads(), sys.float_info.min / 2 == 0
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with one_thread():
            yield
    finally:
        torch.set_flush_denormal(was_flushing)
        torch.set_num_threads(threads)
