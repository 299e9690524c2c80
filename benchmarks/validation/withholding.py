"""How often `predict` withholds sound samples, and how often it catches values of the wrong kind.

`python -m benchmarks withholding` uses the cohorts that no threshold was settled on, and
`--development` those that they were. Each model is an ANOVA panel after `--prepare auto`, fitted on
four folds of five. Its held-out rows are given as a whole table, and as only what the model needs.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

import fsbench
from fsbench.core.matrices import dense
from fsbench.data.dataset import Dataset
from fsbench.model.saved import SavedModel
from fsbench.model.saving import file_of
from fsbench.numerics.scaling import standardised
from fsbench.pipeline.fitted import fit_pipeline
from fsbench.pipeline.predictors.linear import Linear
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows

DEVELOPMENT = (
    *("colon", "lung_small", "alon", "khan", "west", "sorlie", "gravier", "pomeroy"),
    *("sokol", "turnbaugh", "eyedata", "gasoline", "sorlie_survival", "nki70"),
)
REPORTED = (
    *("ALLAML", "GLIOMA", "Prostate_GE", "chowdary", "christensen", "gordon", "nakayama", "su"),
    *("covid", "ssi", "gevers", "kostic", "qin2014", "ravel"),
    *("ool", "riboflavin", "wheat", "chop"),
)
SIZES, FOLDS = (5, 20), 5
LARGEST_LOG = 30


def wrong_kinds(X: np.ndarray) -> dict[str, np.ndarray]:
    """Return the table as it might come by mistake."""
    kinds = {"fractions": X / np.nansum(np.abs(X), axis=1, keepdims=True)}
    if np.nanmax(X) > LARGEST_LOG:
        return kinds | {"logged": np.log2(1 + X.clip(0))}
    return kinds | {"unlogged": 2**X, "natural logs": X * np.log(2), "log10": X * np.log10(2)}


def models(train: Dataset) -> Iterator[SavedModel]:
    steps = Preprocessing.of(("auto",), train).fit(Rows.of(train))
    Z = standardised(dense(steps.apply(train.values)).astype(float))
    # For classes, this orders the features as ANOVA's F does.
    residuals = train.target.residuals()
    strength = ((Z.T @ residuals) ** 2 / (residuals**2).mean(axis=0).clip(1e-12)).sum(axis=1)
    for size in SIZES:
        panel = np.argsort(-strength)[:size]
        pipeline = fit_pipeline(train, steps, panel, Linear())
        yield SavedModel(file_of(pipeline, train, dict.fromkeys(panel.tolist(), ()), {}))


def trials(name: str) -> Iterator[dict[str, Any]]:
    data = fsbench.load(name)
    kinds = data.target.in_bins().values
    folds = StratifiedKFold if data.groups is None else StratifiedGroupKFold
    for train, held in folds(FOLDS, shuffle=True, random_state=0).split(kinds, kinds, data.groups):
        new = data.on_rows(held)
        tables = {"sound": new.X, **wrong_kinds(new.X.astype(float))}
        for model in models(data.on_rows(train)):
            for given, columns in (
                ("whole table", np.array([*model.file.read_features()])),
                ("what it needs", np.array([*model.file.needed_features()])),
            ):
                part, first = new.on_columns(columns), None
                about = {"data": name, "given": given, "size": len(model.file.features)}
                for kind, X in tables.items():
                    screened = model.screened(replace(part, values=X[:, columns]))
                    calls = model.pipeline.decisions(screened.scores)
                    first = calls if first is None else first
                    if kind != "sound" and not data.class_names:
                        continue
                    for row, is_unfit in enumerate(screened.is_unfit):
                        is_safe = is_unfit or calls[row] == first[row]
                        found = {"values": kind, "withheld": is_unfit, "safe": is_safe}
                        yield about | found | {"class": kinds[held[row]]}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks withholding", description=__doc__)
    parser.add_argument("--development", action="store_true")
    names = DEVELOPMENT if parser.parse_args().development else REPORTED
    with warnings.catch_warnings(action="ignore"):
        table = pd.DataFrame([row for name in names for row in trials(name)])
    sound, wrong = table[table["values"] == "sound"], table[table["values"] != "sound"]

    def show(title: str, rows: pd.DataFrame, value: str, columns: list[str]) -> None:
        proportions = 100 * rows.pivot_table(value, "data", columns)
        proportions.loc["mean of cohorts"] = proportions.mean()
        proportions.loc["all samples"] = 100 * rows.groupby(columns)[value].mean()
        print(f"\n{title}, %\n{proportions.round(1).to_string()}")

    show("Sound samples withheld", sound, "withheld", ["given", "size"])
    by_class = sound.groupby(["given", "data", "class"])["withheld"].mean()
    print(
        f"\nThe same, as a mean of classes, %\n{(100 * by_class.groupby('given').mean()).round(2)}"
    )
    show("Wrong values withheld or with the same class", wrong, "safe", ["given", "values"])
    show("The same, over all kinds", wrong, "safe", ["given"])


if __name__ == "__main__":
    main()
