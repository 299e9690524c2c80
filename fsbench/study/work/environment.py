"""The hardware and library versions that a record was computed with."""

import platform
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import fsbench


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
    with suppress(OSError):  # platform.processor() names no model on Linux
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.processor() or platform.machine()
