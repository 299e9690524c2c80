"""Single trials of `discover`, each judged on rows that it never saw."""

from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import fsbench
from fsbench.api import discover
from fsbench.api.discover import Discovery
from fsbench.core.matrices import dense
from fsbench.data.dataset import Dataset
from fsbench.discovery.candidates import run_candidates
from fsbench.outcomes.survival import survival_array
from fsbench.pipeline.rows import Rows
from fsbench.store.files import Store
from fsbench.study.plan.planner import experiment_of
from fsbench.study.spec.study import Study

ROWS, FEATURES, FRESH_ROWS = 80, 200, 3000
DRIVERS, CLUSTER = 8, 5


def discovered(*args: Any, **options: Any) -> Discovery:
    """Storing nothing, which spares 200,000 records, and without quorum, which only annotates."""
    unannotated = partial(run_candidates, with_quorum=False)
    with patch.object(Store, "write"), patch.object(discover, "run_candidates", unannotated):
        return fsbench.discover(*args, **options)


def split_of(data: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """60:40, stratified, with no group on both sides."""
    groups = np.arange(len(data.y)) if data.groups is None else data.groups
    strata = data.outcome.strata(data.y, data.groups)
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=seed).split(strata, strata, groups)
    parts = [rows for _, rows in folds]
    train, test = (np.sort(np.concatenate(own)) for own in (parts[:3], parts[3:]))
    return data.on_rows(train), data.on_rows(test)


def claimed(found: Discovery) -> dict[str, Any]:
    return {
        "estimate": found.estimate,
        "low": found.ci_low,
        "high": found.ci_high,
        "has_signal": found.has_signal,
        "features": len(found.features),
        "method": found.method,
    }


def held_out(name: str, seed: int) -> dict[str, Any]:
    train, test = split_of(fsbench.load(name), seed)
    found = discovered(train, seed=seed)
    found.model.anyway = True  # the estimate is for all samples, so none may be withheld
    return claimed(found) | {"truth": roc_auc_score(test.y, found.model.predict_proba(test)[:, 1])}


def whole_cohort(name: str, second: str | None) -> dict[str, Any]:
    """A name such as ool:Proteomics means one block of that set."""
    name, _, block = name.partition(":")
    data = fsbench.load(name)
    if block:
        own = [j for j, each in enumerate(data.feature_names) if each.startswith(f"{block}:")]
        names = [data.feature_names[j] for j in own]
        data = replace(data, values=data.X[:, own], feature_names=names, blocks={block: len(own)})
    found, other = discovered(data), fsbench.load(second) if second else None
    truth = found.model.score(other, other.y) if other else None
    return claimed(found) | {"metric": found.metric, "truth": truth}


def tuned_lasso() -> Pipeline:
    lasso = LogisticRegressionCV(
        l1_ratios=(1,),
        solver="liblinear",
        scoring="roc_auc",
        random_state=0,
        use_legacy_attributes=False,
    )
    return make_pipeline(SimpleImputer(), StandardScaler(), lasso)


def prepared(train: Dataset, test: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return both tables as `discover` prepares them."""
    steps = experiment_of(train, None, Study(prepare=("auto",))).preprocessing.fit(Rows.of(train))
    return dense(steps.apply(train.values)), dense(steps.apply(test.values))


def lasso_held_out(name: str, seed: int) -> dict[str, Any]:
    train, test = split_of(fsbench.load(name), seed)
    X, X_test = prepared(train, test)
    model = tuned_lasso().fit(X, train.y)
    return {
        "lasso": roc_auc_score(test.y, model.decision_function(X_test)),
        "lasso_features": np.count_nonzero(model[-1].coef_),
    }


def plain_noise(shape: tuple[int, int], seed: int) -> dict[str, Any]:
    """Run on independent normal features, and two classes of equal size."""
    X = np.random.default_rng(seed).normal(size=shape)
    return claimed(discovered(X, np.arange(len(X)) % 2, seed=seed))


def simulated(kind: str, explained: float, seed: int) -> dict[str, Any]:
    """Clusters of correlated features, of which a few explain this share of a latent outcome."""
    rng, n = np.random.default_rng([seed, round(100 * explained)]), ROWS + FRESH_ROWS
    shared = rng.normal(size=(n, FEATURES // CLUSTER)).repeat(CLUSTER, axis=1)
    X = (shared + rng.normal(size=(n, FEATURES))) / 2**0.5
    weights = rng.choice([-1, 1], DRIVERS) * rng.uniform(0.3, 1, DRIVERS)
    signal = X[:, : DRIVERS * CLUSTER : CLUSTER] @ weights / np.linalg.norm(weights)
    y = explained**0.5 * signal + (1 - explained) ** 0.5 * rng.normal(size=n)
    if kind == "classes":
        y = (y > 0.25).astype(int)
    elif kind == "survival":
        time, leaves = np.exp(-y), np.exp(rng.normal(0.7, size=n))
        y = survival_array(time <= leaves, np.minimum(time, leaves))
    found = discovered(X[:ROWS], y[:ROWS], outcome=None if kind == "survival" else kind, seed=seed)
    if kind == "classes":
        found.model.anyway = True
        truth = roc_auc_score(y[ROWS:], found.model.predict_proba(X[ROWS:])[:, 1])
    else:
        truth = found.model.score(X[ROWS:], y[ROWS:])
    return claimed(found) | {"truth": truth}
