from dataclasses import replace

import numpy as np

from fsbench.analysis.cells import Cell
from fsbench.analysis.outline import Outline
from fsbench.protocols.splitting import Shares, make_split
from fsbench.report.papers.published import paper_table
from fsbench.report.verdict import judge, verdict
from fsbench.study.cuts import Top
from tests.report.synthetic import dataset, evaluation, results_of, run

DATA = dataset()
BASE = np.array([0.80, 0.70, 0.90, 0.75, 0.85])
JITTER = np.array([1, -1, 0, 1, -1]) / 100


def words(*runs, **fields):
    return " ".join(verdict(Outline(results_of(runs, **fields))))


def equally_good_methods(rng, templates, splits, y):
    """Nearest-centroid classifiers, each on features of its own with the same signal."""
    X = rng.normal(size=(len(templates), len(y), 5)) + 0.6 * y[:, None]
    accuracy = []
    for split in splits:
        centres = [X[:, split.train[y[split.train] == c]].mean(axis=1) for c in (0, 1)]
        far0, far1 = (np.square(X[:, split.test] - c[:, None]).sum(axis=2) for c in centres)
        accuracy.append(((far1 < far0) == y[split.test]).mean(axis=1))
    cells = []
    for template, scores in zip(templates, np.transpose(accuracy), strict=True):
        scored = {(Top(5), "ann"): list(map(evaluation, scores))}
        cells.append(Cell(replace(template, splits=splits, evaluations=scored), Top(5), ("ann",)))
    return cells


def simulate(methods, trials):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 25)
    splits = [make_split(y, None, Shares(0.5), seed) for seed in range(20)]
    templates = [run(DATA, method, {5: [0.5]}) for method in methods]
    return [equally_good_methods(rng, templates, splits, y) for _ in range(trials)]


def test_two_equally_good_methods_seldom_differ_though_a_naive_test_says_they_do():
    trials = simulate(["sabce", "anova"], 1000)
    assert np.mean(["beats" in judge(cells, "accuracy") for cells in trials]) <= 0.05

    gaps = np.array([first.scores() - second.scores() for first, second in trials])
    naive_t = gaps.mean(axis=1) / gaps.std(axis=1, ddof=1) * np.sqrt(20)
    assert np.mean(np.abs(naive_t) > 2.093) > 0.4


def test_the_luckiest_of_fifteen_equal_methods_seldom_beats_anova():
    trials = simulate(["anova", *(f"method{i}" for i in range(14))], 300)
    assert np.mean(["beats ANOVA" in judge(cells, "accuracy") for cells in trials]) <= 0.05


def test_a_lead_over_anova_must_survive_holms_adjustment():
    pair = [run(DATA, "sabce", {10: BASE}), run(DATA, "anova", {10: BASE - 0.04 + JITTER})]
    crowd = [run(DATA, f"m{i}", {10: BASE - 0.001 + JITTER}) for i in range(5)]
    assert "sabce has the highest accuracy (80.0%): it beats ANOVA." in words(*pair)
    assert "but these data cannot tell it from ANOVA, m0 or 4 others." in words(*pair, *crowd)


def test_both_yardsticks_are_always_named():
    rivals = [run(DATA, name, {10: BASE - 0.2 + JITTER}) for name in "abc"]
    yardsticks = [run(DATA, name, {10: BASE - 0.3 + JITTER}) for name in ("anova", "random")]
    text = words(run(DATA, "sabce", {10: BASE}), *rivals, *yardsticks)
    assert "it beats ANOVA, random features and 3 others." in text


def test_a_higher_mean_from_other_repeats_is_no_win():
    lucky_later = run(DATA, "sabce", {10: [*(BASE - 0.1 + JITTER), *[1.0] * 10]})
    assert "beats" not in words(lucky_later, run(DATA, "anova", {10: BASE}))


def test_without_a_test_nothing_is_claimed():
    once = words(run(DATA, "sabce", {10: [0.9], 50: [0.95]}), run(DATA, "anova", {10: [0.5]}))
    assert "one repeat allows no test" in once
    assert "smallest panel" not in once
    same_gap = words(run(DATA, "sabce", {10: BASE}), run(DATA, "anova", {10: BASE - 0.1}))
    assert "no test is possible against ANOVA" in same_gap


def test_the_smallest_panel_states_what_it_might_lose():
    sizes = {5: BASE - 0.2 + JITTER, 10: BASE - 0.01 + JITTER, 50: BASE}
    assert words(run(DATA, "sabce", sizes)).endswith(
        "loses nothing measurable is K = 10 (sabce, 79.0%), though it could be up to 4.0 points "
        "behind sabce at K = 50."
    )
    assert words(run(DATA, "sabce", {5: sizes[5]}), run(DATA, "all", {60: BASE})).endswith(
        "No panel was shown to keep up with all 60 features."
    )


def test_unbalanced_classes_are_judged_by_balanced_accuracy():
    data = dataset(class_sizes=(36, 4))
    majority = run(data, "anova", {10: [0.9] * 5})
    for scored in majority.evaluations[Top(10), "ann"]:
        scored.metrics["balanced_accuracy"] = 0.5
    text = words(majority, run(data, "sabce", {10: BASE}))
    assert "sabce has the highest balanced accuracy (80.0%)" in text


def test_in_the_published_table_sabce_separates_from_stg_only():
    paper = paper_table("table4")
    runs = [
        run(dataset(name), method, {10: [paper.figures(name)[method, 10] / 100]})
        for name in paper.accuracy
        for method in paper.methods
    ]
    regrouped = replace(runs[0].data, name="ALLAML_by_patient", groups=np.arange(40) // 2)
    runs += [run(regrouped, method, {10: [0.5]}) for method in paper.methods]
    assert words(*runs).startswith(
        "Across 6 data sets at K = 10, sabce has the best mean rank (1.5 of 4). The methods differ "
        "(Friedman p = 0.007): sabce ranks above stg; these data cannot tell it from fsnet or scae."
    )


def test_classifiers_are_averaged_only_where_each_scored_every_cell():
    both = run(DATA, "sabce", {10: BASE}, ("rf",))
    both.evaluations.update(run(DATA, "sabce", {10: BASE - 0.1}, ("svc",)).evaluations)
    assert "(75.0%). Classifier for this verdict: mean of RF and SVC." in words(both)
    text = words(both, run(DATA, "anova", {10: BASE - 0.3 + JITTER}, ("svc",)))
    assert "(70.0%): it beats ANOVA. Classifier for this verdict: SVC." in text
