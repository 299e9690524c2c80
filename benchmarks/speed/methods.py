"""Every selector and predictor on a wide and a tall table and on ten times each, beside the usual
library, in CPU seconds on one core.

`python -m benchmarks.speed.methods NAME...` times only those named.
"""

import signal
import sys
import time
import warnings
from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import torch

from benchmarks.peers.libraries import EPOCHS, PREDICTOR_PEERS, SELECTOR_PEERS, K, Peer
from benchmarks.timing import ROUNDS, generated, markdown
from fsbench.core.threads import one_thread
from fsbench.outcomes.target import Target
from fsbench.pipeline.fitted import PreparedPanel, fit_pipelines
from fsbench.pipeline.predictors.registry import PREDICTORS
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows
from fsbench.selectors.registry import BUILT_IN
from fsbench.study.spec.descriptions import describe
from fsbench.study.work.selector_fits import Attempt, fit_all

Work = Callable[[np.ndarray, np.ndarray], object]
Shape = tuple[int, int]

WIDE, TALL = ((100, 1000), (100, 10_000)), ((500, 50), (5000, 50))
WARM_UP = (40, 12)
LIMIT, PEER_LIMIT = 120.0, 10.0  # CPU seconds, after which a fit is stopped
REPEATED_UNDER = 0.3  # seconds; a fit that short is the least of a few
FEW_STEPS = {
    **dict.fromkeys(("epochs", "pretrain_epochs", "path_epochs"), EPOCHS),
    **{"steps": 50, "path_multiplier": 1.5, "regions": 2},
}


class OutOfTime(BaseException):
    """Stops a fit; no library catches it as an error of its own."""


def _stop(*_: object) -> None:
    raise OutOfTime


def cpu_seconds(work: Work, shape: Shape, limit: float) -> float:
    """Return the CPU time of the work on a table of two classes; infinity beyond the limit."""
    table, times = generated(*shape, 2), list[float]()
    signal.signal(signal.SIGPROF, _stop)
    while len(times) < ROUNDS and min(times, default=0) < REPEATED_UNDER:
        start = time.thread_time()
        try:
            signal.setitimer(signal.ITIMER_PROF, limit)
            with one_thread():
                work(table.X, table.y)
        except OutOfTime:
            return np.inf
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        times.append(time.thread_time() - start)
    return min(times)


def timings(work: Work, limit: float) -> list[float]:
    """Return the seconds at the four shapes, after a fit that imports and compiles."""
    small = generated(*WARM_UP, 2)
    work(small.X, small.y)
    times = []
    for usual, tenfold in (WIDE, TALL):
        first = cpu_seconds(work, usual, limit)
        times += [first, cpu_seconds(work, tenfold, limit) if np.isfinite(first) else np.inf]
    return times


def select(name: str, X: np.ndarray, y: np.ndarray) -> None:
    """Scale, fit and order, as a study does."""
    method = describe(name)
    brief = {key: FEW_STEPS[key] for key in FEW_STEPS.keys() & method.defaults.keys()}
    attempt = Attempt(brief if method.is_stacked else {}, Rows(X, Target.of_classes(y)), None, 0)
    (fit,) = fit_all(method, K, [attempt], "cpu")
    fit.ranking.order(fit.problem)


def predict(name: str, X: np.ndarray, y: np.ndarray) -> None:
    """Scale, fit, and score a quarter of the rows."""
    brief = {"epochs": EPOCHS, "batch_size": 64, "starts": 1} if name == "ann" else {}
    rows = Rows(X, Target.of_classes(y))
    panel = PreparedPanel(Preprocessing().fit(rows), np.arange(X.shape[1]), rows, 0)
    (pipeline,) = fit_pipelines(PREDICTORS[name](**brief), [panel])
    pipeline.panel_scores(X[: len(X) // 4])


def row(label: str, work: Work, peer: Peer | None) -> list[str]:
    ours, library = timings(work, LIMIT), ""
    cells = [
        f"{float(f'{seconds:.2g}'):g}" if np.isfinite(seconds) else f"over {LIMIT:g}"
        for seconds in ours
    ]
    if peer:
        try:
            ratios = map(_ratio, ours, timings(peer.work, PEER_LIMIT))
            cells, library = list(map(str.__add__, cells, ratios)), peer.library
        except ModuleNotFoundError:
            library = f"{peer.library}: not installed"
    wide, tall = (f"{b / a:.1f}×" if np.isfinite(b) else "" for a, b in (ours[:2], ours[2:]))
    return [label, library, *cells[:2], wide, *cells[2:], tall]


def _ratio(ours: float, theirs: float) -> str:
    if np.isinf(theirs) and ours > PEER_LIMIT:
        return ""
    ratio = (PEER_LIMIT if np.isinf(theirs) else theirs) / ours
    return f" ({'over ' if np.isinf(theirs) else ''}{ratio:,.{0 if ratio >= 10 else 1}f}×)"


def main(device: str, names: Collection[str] = ()) -> str:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    rows = []
    for name in BUILT_IN:
        if not names or name in names:
            label = f"`{name}`, a few steps" if describe(name).is_stacked else f"`{name}`"
            rows.append(row(label, partial(select, name), SELECTOR_PEERS.get(name)))
    for name, kind in PREDICTORS.items():
        if not names or name in names:
            label = f"Predictor `{name}`" + (", a few steps" if kind.stacked else "")
            rows.append(row(label, partial(predict, name), PREDICTOR_PEERS.get(name)))
    wide, tall = ([f"{n:,} × {d:,}" for n, d in shapes] for shapes in (WIDE, TALL))
    table = markdown(["Method", "Library", *wide, "Growth", *tall, "Growth"], rows)
    return f"{table}\n\nCPU seconds; in brackets, how many times as long the library takes."


if __name__ == "__main__":
    print(main("cpu", sys.argv[1:]))
