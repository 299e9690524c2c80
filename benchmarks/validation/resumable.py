"""Running a study's trials, each of which is kept in build/ so that the study resumes."""

import argparse
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Memory, Parallel, delayed

from fsbench.core.grouping import grouped

Trial = Callable[..., dict[str, Any]]
Plan = tuple[str, Trial, tuple[Any, ...]]  # the study's part, and a trial with its arguments


def timed(name: str, arguments: tuple[Any, ...], trial: Trial) -> dict[str, Any]:
    """Return a trial's row. It is kept by `name`: a worker cannot hash a function of `__main__`."""
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        return trial(*arguments) | {"seconds": time.process_time() - start}


def run_trials(name: str, plans: Sequence[Plan], jobs: int) -> pd.DataFrame:
    """Return a row for each trial. Its first argument names its case, and its last numbers it."""
    kept = Memory(f"build/{name}", verbose=0).cache(timed, ignore=["trial"])
    calls = (delayed(kept)(trial.__name__, args, trial) for _, trial, args in plans)
    rows = Parallel(jobs, verbose=1)(calls)
    return pd.DataFrame(
        {"part": part, "case": args[0], "trial": args[-1]} | row
        for (part, _, args), row in zip(plans, rows, strict=True)
    )


def main(name: str, planned: Callable[[], list[Plan]], page: Callable[[pd.DataFrame], str]) -> None:
    """Run the trials, and write NAME.csv and NAME.md."""
    parser = argparse.ArgumentParser(f"python -m benchmarks {name}-study")
    parser.add_argument("--out", type=Path, default=Path("results"))
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--most", type=int, help="Run only so many trials of each case, to try it.")
    options = parser.parse_args()
    plans = planned()
    if options.most:
        cases = grouped(plans, lambda plan: (plan[0], plan[2][0])).values()
        plans = [plan for case in cases for plan in case[: options.most]]
    table = run_trials(name, plans, options.jobs)
    options.out.mkdir(parents=True, exist_ok=True)
    table.to_csv(options.out / f"{name}.csv", index=False, float_format="%.4g")
    (options.out / f"{name}.md").write_text(page(table))


def count_of(flags: pd.Series) -> str:
    """Write how many are true, as in "3 of 100"."""
    return f"{int(flags.astype(bool).sum())} of {len(flags)}"
