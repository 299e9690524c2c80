"""The hardware and library versions that a record was computed with."""

import platform
from functools import cache
from importlib.metadata import version

import fsbench
from fsbench.core.processor import processor_name


@cache
def environment(device: str) -> dict[str, str]:
    return {
        "device": device.partition(":")[0],
        "hardware": _hardware(device),
        "fsbench": fsbench.__version__,
        "python": platform.python_version(),
    } | {library: version(library) for library in ("torch", "numpy", "scikit-learn")}


def _hardware(device: str) -> str:
    if device != "cpu":
        import torch

        return torch.cuda.get_device_name(device)
    return processor_name()
