"""A saved model prepares samples as training did, and its steps' formulas say how."""

import json
import math
import re

import numpy as np
import pandas as pd
import pytest

from fsbench.model.file import read_model
from tests.pipeline.test_auto import BESIDE, COUNTS, FRACTIONS, fitted

FUNCTIONS = {"ln": math.log, "log2": math.log2, "asinh": math.asinh}
FUNCTIONS["if_gap"] = lambda value, low: low if math.isnan(value) else value
FUNCTIONS["if_zero"] = lambda value, low: low if math.isnan(value) or value == 0 else value
DISCOVER = "discover --target y --max-size 2 --method anova --jobs 1 --format json"


def by_formula(steps, X, row, column):
    """Return one prepared value, by plain arithmetic on one sample."""
    form, names = "{}", FUNCTIONS | {"nan": math.nan}
    for step in steps:
        form, definitions = step.formula(form.format, "", "over all", column)
        for name, kind, term in re.findall(r"(\w+) = the (sum|mean) of (.*) over all", definitions):
            values = X[row, step.relative_abundances(X) > 0]
            terms = [eval(term.replace("the value", str(value)), names) for value in values]
            names[name] = sum(terms) / (len(terms) if kind == "mean" else 1)
    return eval(form.format(X[row, column]), names)


@pytest.mark.parametrize("case", BESIDE)
def test_each_columns_formula_is_what_the_steps_compute(case):
    assay, odd = BESIDE[case]
    X = np.column_stack([*odd, assay])
    (block,) = fitted(X).blocks
    prepared = block.apply(X)
    for column in np.flatnonzero(prepared.any(axis=0))[:12].tolist():
        for row in (0, 3):
            found = by_formula(block.steps, X, row, column)
            assert found == pytest.approx(prepared[row, column], abs=1e-7, nan_ok=True)


def write(name, assay, **more):
    y = np.where(FRACTIONS[:, 7] > np.median(FRACTIONS[:, 7]), "case", "control")
    pd.DataFrame(assay).add_prefix("g").assign(**more, y=y).to_csv(f"{name}.csv", index=False)


def test_a_model_from_counts_scores_per_cents_alike_and_leaves_bmi_alone(cli, tmp_path):
    is_case = FRACTIONS[:, 7] > np.median(FRACTIONS[:, 7])
    bmi = BESIDE["bmi beside counts"][1][0] + 8 * is_case
    models = {}
    for name, assay in {"counts": COUNTS, "cents": 100 * FRACTIONS}.items():
        write(name, assay, bmi=bmi)
        found = json.loads(cli(f"{DISCOVER} --data {name}.csv --name {name}").out)
        assert set(found["features"]) == {"bmi", "g7"}
        models[name] = tmp_path / found["model"]
    means = {each.name: each.mean for each in read_model(models["counts"]).features}
    assert means["bmi"] == pytest.approx(bmi.mean())

    def probabilities(model, data):
        rows = cli(f"predict {models[model]} --data {data}.csv --format csv").rows
        return [float(row["probability_case"]) for row in rows]

    expected = pytest.approx(probabilities("counts", "counts"), abs=1e-4)
    assert probabilities("counts", "cents") == expected
    assert probabilities("cents", "cents") == expected
