"""The claims of Issa, Angel and Zehraoui's BFS paper."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.claims.table import (
    MARGIN,
    RULES,
    SOURCE,
    Case,
    Claim,
    above,
    claims_table,
    figures,
    intervals,
    markdown,
    paired_lead,
    percentages,
    read,
    reproduced,
    tally,
)
from fsbench.analysis.statistics import Estimate, corrected_mean
from fsbench.papers.pareto import LEAST_PERCENT
from fsbench.report.phrases import number

GENERATED, WORD_COUNTS = ("AD1", "AD2"), ("BASEHOCK", "PCMAC")
SETS = (*GENERATED, *WORD_COUNTS)
PENALISED = ("sgl-nn", "l1-nn")
RIVALS = ("moo-mtl", *PENALISED)
WORDS = {"accuracy": "accuracy", "fs_score": "FS score", "s_score": "S score"}
OURS, WITH_BASELINES = "Our variant", "Our variant, and our baselines"
PAPERS_VARIANT = "normalise=paper patience=10"
PAPERS_RUN = "the paper's settings"
ORIGINAL_DATA = "the original AD1 and AD2"
RUN = ["data", "method", "variant"]

Run = tuple[str, str, str]


class Study:
    """A study's networks on each split, in per cent. A run is a data set, method and variant."""

    def __init__(self, folder: Path, name: str) -> None:
        self.runs = read(folder, name).groupby(RUN, sort=False).first()
        networks = read(folder, f"{name}-runs").set_index([*RUN, "network", "repeat"])
        self.splits = 100 * networks.sort_index()

    def score(self, metric: str, run: Run, network: str = "best") -> Estimate:
        return corrected_mean(self.splits[metric][(*run, network)].to_numpy(), 0)

    def published(self, metric: str, run: Run) -> float:
        return 100 * self.runs[f"published_{metric}"][run]

    def published_lines(self, metric: str, methods: Sequence[str], sets: Sequence[str]) -> str:
        return "<br>".join(
            f"{method} {figures(self.published(metric, (data, method, '')) for data in sets)}"
            for method in methods
        )

    def compared(
        self,
        text: str,
        metric: str,
        rivals: Sequence[str],
        sets: Sequence[str],
        judged: Callable[[Estimate], Case],
    ) -> Claim:
        """Return a claim on BFS's lead over each rival."""
        scores = self.splits[metric]
        leads = {
            rival: [
                paired_lead(
                    scores[data, "bfs", "", "best"],
                    scores[data, rival, "", "best"],
                    self.runs.split[data, "bfs", ""],
                )
                for data in sets
            ]
            for rival in rivals
        }
        return Claim(
            f"{text} ({', '.join(sets)})",
            WITH_BASELINES,
            self.published_lines(metric, ["bfs", *rivals], sets),
            "<br>".join(f"Over {r}:<br>{intervals(each, '+z.1f')}" for r, each in leads.items()),
            [judged(lead) for each in leads.values() for lead in each],
            PAPERS_RUN,
        )


def ahead(lead: Estimate) -> Case:
    """Judge a claim to be better. A small lead leaves the case open, however certain it is."""
    return above(lead, 0) if abs(lead.value) >= MARGIN else None


def not_inferior(lead: Estimate) -> Case:
    return above(lead, -MARGIN)


def _papers_settings(study: Study, folder: Path) -> Iterator[Claim]:
    paper, package = (("AD1", "bfs", variant) for variant in (PAPERS_VARIANT, "normalise=released"))
    size = "10 runs of 100 tuned networks, on the original AD1"
    published = figures(study.published(metric, paper) for metric in WORDS)
    runs = f"in {study.runs.repeats[paper]} runs"

    text = "The highest accuracy, FS score and S score of any network of the front (AD1)"
    for run, settings in ((paper, "The paper's"), (package, "The authors' package's")):
        ours = percentages(study.score(metric, run) for metric in WORDS)
        yield Claim(text, settings, published, f"{ours}<br>{runs}", missing=size)
        text = "The same"
    chosen = {metric: study.score(metric, paper, "chosen") for metric in WORDS}
    cases = [above(chosen[metric], 50) for metric in ("fs_score", "s_score")]
    first = read(folder, "bfs-departures-networks").query("variant == @PAPERS_VARIANT")
    selective = first.query("fs_score > 0.5 and s_score > 0.5")
    yield Claim(
        "One network is accurate, sparse and relies on the true features (AD1)",
        "The paper's",
        "Figure 5",
        f"The network that validation rows choose has, {runs}, an accuracy, FS score and S score "
        f"of<br>{percentages(chosen.values())}<br>In the first run, networks over 50 in both "
        f"scores number {len(selective)} of {len(first)}, with an accuracy of at most "
        f"{number(100 * selective.accuracy.max(), '.1f')}",
        [False if False in cases else all(cases) or None],
        size,
    )


def _networks(study: Study) -> Iterator[Claim]:
    scores = (
        ("accuracy", WORD_COUNTS, PAPERS_RUN),
        ("s_score", WORD_COUNTS[:1], PAPERS_RUN),
        *((metric, GENERATED, f"{ORIGINAL_DATA}, and {PAPERS_RUN}") for metric in WORDS),
    )
    for metric, sets, missing in scores:
        runs = [(data, "bfs", "") for data in sets]
        yield Claim(
            f"BFS's {WORDS[metric]} ({', '.join(sets)})",
            OURS,
            figures(study.published(metric, run) for run in runs),
            percentages(study.score(metric, run) for run in runs),
            missing=missing,
        )
    yield study.compared("Its FS score beats the baselines'", "fs_score", RIVALS, GENERATED, ahead)
    yield study.compared("Its S score beats the baselines'", "s_score", RIVALS, SETS, ahead)
    text = "It is no less accurate than the penalised networks"
    yield study.compared(text, "accuracy", PENALISED, SETS, not_inferior)
    yield study.compared("Its second step adds accuracy", "accuracy", ["bfs-init"], SETS, ahead)
    sets = SETS[1:3]
    sparsest = {m: [study.score("s_score", (data, m, "")) for data in sets] for m in PENALISED}
    yield Claim(
        f"The penalised networks do not become sparse (S score; {', '.join(sets)})",
        "Our baselines: the sparsest of a range of penalties",
        study.published_lines("s_score", PENALISED, sets),
        "<br>".join(f"{method}:<br>{percentages(each)}" for method, each in sparsest.items()),
        missing="one penalty, tuned for accuracy, at a constant learning rate",
    )


def _panels(folder: Path) -> Iterator[Claim]:
    by_split = read(folder, "bfs-repeats").groupby(["data", "top", "method", "repeat"])
    accuracies = 100 * by_split.accuracy.mean()

    def panel(data: str, top: int, method: str) -> Estimate:
        return corrected_mean(accuracies[data, top, method].to_numpy(), 0)

    yield reproduced(
        "Its panels reach these accuracies with 130 features of BASEHOCK, and under 100 of PCMAC "
        "(ours has 50)",
        f"{OURS}, whose ranking pools networks",
        [85, 75],
        [panel("BASEHOCK", 130, "bfs"), panel("PCMAC", 50, "bfs")],
    )._replace(missing=f"{PAPERS_RUN}, with one network's ranking")
    others = [panel("BASEHOCK", 130, rival) for rival in RIVALS]
    yield Claim(
        f"With 130 features of BASEHOCK, {', '.join(RIVALS)} stay under 85",
        "Our baselines, whose rankings pool networks",
        "They need over 400",
        intervals(others),
        [None if (case := above(each, 85)) is None else not case for each in others],
        "the paper's baselines, with one network's ranking",
    )


def _spread(folder: Path) -> Claim:
    networks = read(folder, "bfs-networks").query("data in @WORD_COUNTS")
    decades = np.log10((100 * (1 - networks.s_score)).clip(lower=LEAST_PERCENT))
    spans = decades.groupby([networks.method, networks.data]).agg(np.ptp)
    return Claim(
        "Only BFS has a spread front (BASEHOCK, PCMAC)",
        f"{WITH_BASELINES}, whose range of penalties spreads them by design",
        "Figure 6",
        "Decades of surviving weights that one run spans: "
        + "; ".join(f"{method} {figures(spans[method])}" for method in ("bfs", *RIVALS)),
        missing=f"{PAPERS_RUN}, with restarts at one penalty",
    )


def _departures(study: Study) -> str:
    columns = [f"{network}_{metric}" for network in ("best", "chosen") for metric in WORDS]
    headings = [f"{network} {word}" for network in ("Best", "Chosen") for word in WORDS.values()]
    rows = (
        [f"`{variant}`" if variant else OURS, *(f"{100 * run[c]:.1f}" for c in columns)]
        for (*_, variant), run in study.runs.iterrows()
    )
    return markdown(["Setting", *headings], rows)


def page(folder: Path) -> str:
    study, departures = Study(folder, "bfs"), Study(folder, "bfs-departures")
    sizes = study.runs[["repeats", "networks"]].dropna().drop_duplicates()
    (runs, networks), *unequal = sizes.astype(int).to_numpy()
    assert not unequal, "every method must have the same runs and networks"
    papers, ours = (
        [*_papers_settings(departures, folder)],
        [*_networks(study), *_panels(folder), _spread(folder)],
    )
    return f"""# Does BFS reproduce?

{tally([*papers, *ours])} What we ran points both ways.
Our variant puts far more weight on the true features than our baselines do, but is not shown to
predict better. With the paper's own settings the accurate network is dense, and the sparse one
inaccurate.

The paper is Issa, Angel and Zehraoui's (PLOS ONE, 2024). It tunes every method, and makes 10 runs
of 100 networks for up to 1,000 epochs. We have not run that. Our full study tests
[a variant](../docs/methods/bfs.md#departures-from-the-paper) of BFS and of its baselines, and the
paper's own settings have met only one data set. AD1 and AD2 are reconstructed from the paper's
description, so an absolute score on them can neither confirm nor contradict a published one.

Scores are in per cent, and a signed figure is BFS's lead in points. As in the paper, a run's score
is the highest of any network, on the test rows. So the accuracy, the FS score and the S score may
be three networks'.

## The paper's own settings on AD1

These are its units, its equal regions and its early stop (`{PAPERS_VARIANT}`), in
[a small study](bfs-departures.md) of untuned networks with our decaying learning rate.

{claims_table(papers)}

Each step from our variant to those settings is below. `normalise=paper` includes the equal regions,
and `normalise=released` follows the authors' package. Validation rows pick the chosen network.

{_departures(departures)}

## Our variant

[This study](bfs.md) gives every method {runs} runs of {networks} untuned networks. What it shows of
our variant is given "with these settings", and is no verdict on the paper.

{claims_table(ours)}

## How a claim is judged

{RULES}

A lead must also reach {MARGIN} points: S scores of 100.0 and 99.9 both mean a sparse network.
"No less accurate" holds if the whole interval lies above −{MARGIN} points, and fails if it lies
below. The paper uses Wilcoxon's test, which takes overlapping splits for independent and so finds
more differences; [the report](bfs.md#networks) has its p-values.

{SOURCE}
"""
