"""Made-up results for the report's tests; nothing is trained."""

import numpy as np

from fsbench.analysis.outline import Outline
from fsbench.core.errors import RunError
from fsbench.core.ranking import order_features
from fsbench.core.seeds import generator
from fsbench.data.dataset import Dataset
from fsbench.data.split_proportions import SplitProportions
from fsbench.outcomes.classes import METRICS
from fsbench.outcomes.target import Target
from fsbench.papers.pages import main_part
from fsbench.protocols.holdout import Holdout
from fsbench.protocols.splitting import Split
from fsbench.report.comparison.page import comparison_report
from fsbench.report.write import write_report
from fsbench.selectors.bfs.front import Front
from fsbench.store.records import Evaluation, Selection
from fsbench.study.plan.panel_rules import rules_for
from fsbench.study.plan.planner import deciding_metric
from fsbench.study.results import Results, Run

ENVIRONMENT = {"device": "cpu", "hardware": "Test CPU", "fsbench": "0.1.0", "numpy": "2.3.0"}
FRONT_METHODS = ("bfs", "bfs-init", "moo-mtl", "sgl-nn", "l1-nn")
AWKWARD_NAMES = [
    *("=A1|A2", "<b>IL6</b>", "$x_1$", "$\\frac{$", "a\\b", "two\nlines", "W" * 300, "基因 β"),
    *("*a* _b_ `c`", "[x](y)", "&amp; 5% #1 ~~d~~", "tail\\", "a\\|b", "<1@b.c>"),
]


def dataset(name="toy", class_sizes=(20, 20), d=60, **fields):
    rng = generator(name)
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    X = rng.normal(size=(len(y), d)) + rng.normal(size=(len(class_sizes), d))[y]
    defaults = {
        "feature_names": [f"gene_{j}" for j in range(d)],
        "proportions": SplitProportions(0.5),
    }
    class_names = fields.pop("class_names", [f"class {c}" for c in range(len(class_sizes))])
    return Dataset(name, X, Target.of_classes(y, class_names), **(defaults | fields))


def front(rng, networks, d):
    sparsity, regions = np.sort(rng.random(networks)), np.arange(networks)
    accuracy = 0.9 - 0.3 * sparsity**4 - 0.1 * rng.random(networks)
    pareto, chosen = rng.random(networks) < 0.5, regions == rng.integers(networks)
    importances = (1 - sparsity[:, None]) ** np.arange(d)
    metrics = dict.fromkeys(METRICS, accuracy)
    return Front(regions, accuracy, sparsity, sparsity, pareto, chosen, importances, metrics)


def evaluation(score):
    metrics, nothing = dict.fromkeys(METRICS, float(score)), [np.arange(0)] * 3
    return Evaluation(metrics, *nothing, params={"starts": 3}, environment=ENVIRONMENT)


def run(data, method, accuracy, classifiers=("ann",), variant="", failure=None, **fields):
    """`accuracy` maps each panel size to one score a repeat."""
    rng = generator(data.name, method, variant)
    n, d = data.X.shape
    repeats = max(map(len, accuracy.values()), default=0)
    rows, noise, seconds = np.arange(n), rng.uniform(0.1, 1), 10 ** rng.uniform(-2, 2)
    selections = []
    for _ in range(repeats):
        scores = rng.normal(size=d) * noise - np.log1p(np.arange(d)) * (method != "random")
        details = front(rng, 8, d).details() if method in FRONT_METHODS else {}
        made = {"params": {"epochs": 5}, "seconds": seconds, "environment": ENVIRONMENT}
        selections.append(Selection(*order_features([scores], 0), scores, details, **made))
    rules = rules_for(method, accuracy or [10], d)
    scores = {rule: accuracy[rule.size] for rule in rules if accuracy}
    return Run(
        data,
        method,
        variant,
        {},
        f"The authors of {method}, 2020",
        Holdout(data.proportions, 0),
        [Split(rows[::2], rows[:0], rows[1::2])] * repeats,
        rules,
        deciding_metric(data, None),
        selections=dict.fromkeys(scores, selections),
        evaluations={
            (rule, classifier): list(map(evaluation, scores[rule]))
            for rule in scores
            for classifier in classifiers
        },
        failure=failure and RunError(failure),
        **fields,
    )


def results_of(runs, name="comparison", **fields):
    classifiers = list(dict.fromkeys(name for one in runs for _, name in one.evaluations))
    return Results(name, list(runs), classifiers or ["ann"], 0, **fields)


def study(datasets, methods, top=(10, 50), repeats=5, classifiers=("ann",), **fields):
    """Methods of falling quality, in the order given."""
    runs = []
    for data in datasets:
        d = data.X.shape[1]
        for place, method in enumerate(methods):
            rng = generator("accuracy", data.name, method)
            level = 0.55 if method == "random" else 0.8 - 0.01 * place + rng.normal(0, 0.02)
            sizes = [d] if method == "all" else [size for size in top if size <= d]
            accuracy = {k: level + 0.02 * np.log(k) + rng.normal(0, 0.02, repeats) for k in sizes}
            runs.append(run(data, method, accuracy, classifiers))
    return results_of(runs, **fields)


def report_of(results, command="fsbench compare"):
    outline = Outline(results)
    return comparison_report(outline, main_part(outline), command)


def write_results(results, out, command):
    return write_report(report_of(results, command), out)
