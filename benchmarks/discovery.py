"""`discover` and `predict`, timed from outside, beside a tuned lasso with its own estimate."""

import tempfile

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score

from benchmarks.commands import fsbench_command
from benchmarks.discovery_trials import tuned_lasso
from benchmarks.timing import markdown, seconds

ROWS, FEATURES, DRIVERS = 200, 20_000, 20


def speed(device: str) -> str:
    rng, y = np.random.default_rng(0), np.arange(ROWS) % 2
    X = rng.normal(size=(ROWS, FEATURES)).round(4)
    X[:, :DRIVERS] += 0.7 * y[:, None]

    def nested_lasso() -> None:
        cross_val_score(tuned_lasso(), X, y, cv=5, scoring="roc_auc", n_jobs=2)
        tuned_lasso().fit(X, y)

    with tempfile.TemporaryDirectory() as home:
        table = pd.DataFrame(X).add_prefix("g")
        table.assign(group=y).to_csv(f"{home}/cohort.csv", index=False)
        table[:1].to_csv(f"{home}/new.csv", index=False)
        discover = f"discover --data {home}/cohort.csv --target group --out {home} --jobs 2"
        predict = f"predict {home}/discovery.model.json --data {home}/new.csv"
        rows = [
            ["`discover` from a CSV, report included", *fsbench_command(discover, home)],
            ["`predict`, one sample's whole profile", *fsbench_command(predict, home)],
            ["The lasso in five outer folds and on all rows", seconds(nested_lasso, 1), ""],
        ]
    return markdown([f"{ROWS} × {FEATURES:,}, two cores", "Seconds", "Peak GB"], rows)
