"""`fsbench train`"""

from dataclasses import replace
from typing import Any

import numpy as np

from fsbench.api.request import Request
from fsbench.study.results import Run, raise_failure
from fsbench.study.session import open_runner, plan_one


def training_rows(request: Request) -> list[dict[str, Any]]:
    with open_runner(request.resources) as runner:
        specs = [replace(spec, variant=spec.selector.variant) for spec in plan_one(request.study)]
        return list(map(_row, raise_failure(runner.select(specs))))


def _row(run: Run) -> dict[str, Any]:
    return run.names | {
        "repeats": len(run.splits),
        "split": str(run.proportions),
        "seconds_per_fit": float(np.mean([fit.seconds for fit in run.parts])),
        "device": "; ".join(sorted({fit.environment["device"] for fit in run.parts})),
    }
