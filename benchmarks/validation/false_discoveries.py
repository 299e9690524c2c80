"""quorum's false-discovery rate on outcomes planted in real matrices, on noise, and beside `ipss`.

`python -m benchmarks false-discoveries [OUT]` writes the whole study. Every fit goes to the run
store, so an interrupted study resumes, and the seconds are those of the first run.
"""

import argparse
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import markdown
from fsbench import __version__, load
from fsbench.core.processor import processor_name
from fsbench.core.seeds import generator
from fsbench.data.dataset import Dataset
from fsbench.numerics.scaling import standardised
from fsbench.outcomes.registry import CONTINUOUS, SURVIVAL
from fsbench.outcomes.survival import survival_array
from fsbench.outcomes.target import Target
from fsbench.planted.generators import Planting
from fsbench.planted.trials import run_planted
from fsbench.study.pools.resources import Resources
from fsbench.study.results import raise_failure
from fsbench.study.spec.study import make_study

MATRICES = ("chop", "Breast", "gravier", "Prostate_GE")
OUTCOMES = ("continuous", "two classes", "survival")
PEER_CELLS = (("chop", "continuous"), ("Breast", "continuous"))
TRIALS, NOISE_TRIALS, PEER_TRIALS = 50, 20, 10
FDR = 0.1
PLANTED, NOISE = Planting(10), Planting(1, strength=0)
VISITS, VISIT_NOISE = 3, 0.3
METHODS = {
    "quorum": {"name": "quorum"},
    "ipss l1": {"name": "benchmarks.peers.ipss_selector:IPSS", "selector": "l1"},
    "ipss gb": {"name": "benchmarks.peers.ipss_selector:IPSS", "selector": "gb"},
}
SHARES = ["power", "fdr", "power_forgiving", "fdr_forgiving"]


def cohort(matrix: str, outcome: str, visits: int = 1) -> Dataset:
    """Classes are of equal size, and half of the times end in an event. With several visits, each
    patient is one of the matrix's rows, measured again and again with noise."""
    data = load(matrix)
    values, patients = data.values, np.arange(data.shape[0] // visits * visits) // visits
    if visits > 1:
        noise = generator(matrix, "visits").normal(size=(len(patients), data.shape[1]))
        values = (standardised(data.X)[patients] + VISIT_NOISE * noise).astype(np.float32)
    target = {
        "continuous": Target(CONTINUOUS, patients.astype(float)),
        "two classes": Target.of_classes(patients % 2, ["low", "high"]),
        "survival": Target(SURVIVAL, survival_array(patients % 2 == 0, patients + 1.0)),
    }[outcome]
    groups = patients if visits > 1 else None
    return Dataset(matrix, values, target, data.feature_names, groups=groups)


def measure(data: Dataset, method: str, planting: Planting, trials: int) -> dict[str, float]:
    """Means over the trials, of the method's own set."""
    study = make_study(
        {"data": [data.name], "methods": [METHODS[method]], "repeats": trials}
        | {"baselines": False, "fdr": FDR if method == "quorum" else None},
        objects={data.name: data},
    )
    outline = run_planted(study, Resources("cpu"), planting)
    raise_failure(outline.results.runs)
    (cell,) = (cell for cell in outline.cells if not cell.top)
    return {name: cell.mean(name) for name in SHARES} | {
        "trials": trials,
        "fdr_error": float(cell.scores("fdr").std(ddof=1) / np.sqrt(trials)),
        "size": cell.size,
        "found_any": float(np.mean([len(panel) > 0 for panel in cell.panels])),
        "seconds": cell.seconds,
    }


def part(
    cells: Sequence[tuple[str, str]],
    methods: Sequence[str],
    planting: Planting,
    trials: int,
    visits: int = 1,
) -> pd.DataFrame:
    return pd.DataFrame(
        {"matrix": matrix, "outcome": outcome, "visits": visits, "method": method}
        | measure(cohort(matrix, outcome, visits), method, planting, trials)
        for (matrix, outcome), method in product(cells, methods)
    )


def table(cells: pd.DataFrame, keys: list[str], columns: dict[str, str]) -> str:
    """With a mean for each method."""
    means = cells.groupby("method", sort=False)[list(columns)].mean().reset_index()
    rows = pd.concat([cells, means.assign(matrix="**Mean**")]).fillna("")
    body = [
        [*(row[key] for key in keys), *(f"{row[name]:.2f}" for name in columns)]
        for row in rows.to_dict("records")
    ]
    return markdown([*map(str.capitalize, keys), *columns.values()], body)


def beside_peer() -> pd.DataFrame:
    return part(PEER_CELLS, list(METHODS), PLANTED, PEER_TRIALS)


def peer_table(cells: pd.DataFrame) -> str:
    columns = {"power": "Power", "fdr": "Rate", "seconds": "CPU seconds a fit"}
    return table(cells, ["matrix", "method"], columns)


def main(device: str) -> str:
    return peer_table(beside_peer())


def page(planted: pd.DataFrame, noise: pd.DataFrame, peers: pd.DataFrame) -> str:
    columns = {"power": "Power", "fdr": "Rate", "fdr_error": "Its standard error"}
    columns |= {"power_forgiving": "Power, forgiving", "fdr_forgiving": "Rate, forgiving"}
    columns |= {"size": "Features", "seconds": "CPU seconds a fit"}
    counts = noise.assign(found=(noise["found_any"] * noise["trials"]).round().astype(int))
    counts = counts.groupby(["outcome", "visits"], sort=False)[["found", "trials"]].sum()
    on_noise = [[*key, f"{found} of {trials}"] for key, found, trials in counts.itertuples()]
    return f"""# Does quorum hold its false-discovery rate?

Measured by `python -m benchmarks false-discoveries` with fsbench {__version__} on
{processor_name()}, at `--fdr {FDR}`. quorum's defaults were fixed on other matrices.
`datasets.toml` credits these.

## Planted outcomes

Each row is the mean of {TRIALS} outcomes, each planted in {PLANTED.count} features of the real
matrix. *Power* is the proportion of those that were found, and *rate* the proportion of the finds
that are false. *Forgiving* counts a correlated proxy as the feature itself. Classes are of equal
size, and half of the times end in an event.

{table(planted, ["matrix", "outcome"], columns)}

## Noise

{NOISE_TRIALS} outcomes of pure noise on each of the four matrices. With {VISITS} rows a patient, a
patient's rows share their outcome and differ only by measurement noise.

{markdown(["Outcome", "Rows a patient", "Trials that found anything"], on_noise)}

## Beside `ipss`

The `ipss` package, version 1.1.13, at its defaults, on the same {PEER_TRIALS} continuous outcomes
for each matrix.

{peer_table(peers)}
"""


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks false-discoveries")
    parser.add_argument("out", nargs="?", type=Path, default=Path("results"))
    out, cells = parser.parse_args().out, [*product(MATRICES, OUTCOMES)]
    parts = {
        "planted": part(cells, ["quorum"], PLANTED, TRIALS),
        "noise": pd.concat(part(cells, ["quorum"], NOISE, NOISE_TRIALS, n) for n in (1, VISITS)),
        "peers": beside_peer(),
    }
    out.mkdir(parents=True, exist_ok=True)
    every = pd.concat(parts, names=["part"]).reset_index("part")
    every.to_csv(out / "false-discoveries.csv", index=False, float_format="%.4g")
    (out / "false-discoveries.md").write_text(page(**parts))
