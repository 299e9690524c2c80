"""Where to compute. No part of any key."""

from dataclasses import dataclass
from typing import Annotated

from fsbench.core.flags import Flag


@dataclass(frozen=True)
class Resources:
    device: Annotated[str, Flag("auto|cpu|cuda[:N]", "Where networks train.")] = "auto"
    jobs: Annotated[int | None, Flag("N", "CPU workers; one for each core by default.", 1)] = None
    cluster: Annotated[str | None, Flag("ADDRESS", "A Dask scheduler, or local to start one.")] = (
        None
    )
