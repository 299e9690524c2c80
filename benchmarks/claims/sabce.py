"""The claims of Ghosh and Kirby's SABCE paper."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.claims.table import (
    RULES,
    SOURCE,
    Claim,
    above,
    claims_table,
    figures,
    intervals,
    paired_lead,
    read,
    reproduced,
    tally,
)
from fsbench.analysis.statistics import Estimate, corrected_mean
from fsbench.papers.published import paper_table

Cell = tuple[str, int]  # a data set with a panel size
PROGRAM = "The authors' program"
MORE_DATA = "more samples, and more splits where there are few"
BOTTLENECK_ROWS = 500  # on which Figure 3's errors were measured


class Scores:
    """A study's accuracy on each split, in per cent, beside one of the paper's tables."""

    def __init__(self, folder: Path, name: str, table: str = "", variant: str = "") -> None:
        self.paper = paper_table(table or name)
        self.runs, repeats = (
            rows[rows.variant == variant].set_index(["data", "top", "method"]).sort_index()
            for rows in (read(folder, name), read(folder, f"{name}-repeats"))
        )
        self.splits = 100 * repeats.set_index("repeat", append=True).accuracy
        in_paper = [data for data in self.paper.accuracy if self.paper.figures(data)]
        self.sets = [data for data in in_paper if data in self.runs.index]
        self.absent = [data for data in in_paper if data not in self.sets]
        self.cells = [(data, top) for top in self.paper.top for data in self.sets]

    def published(self, method: str, cell: Cell) -> float:
        return self.paper.figures(cell[0])[method, cell[1]]

    def lead(self, first: tuple[str, int, str], second: tuple[str, int, str]) -> Estimate:
        return paired_lead(self.splits[first], self.splits[second], self.runs.split[first])

    def reproduces(self, text: str, settings: str, cells: list[Cell]) -> Claim:
        ours = [corrected_mean(self.splits[(*cell, "sabce")].to_numpy(), 0) for cell in cells]
        return reproduced(text, settings, [self.published("sabce", c) for c in cells], ours)

    def beats(self, text: str, settings: str, rival: str, cells: list[Cell]) -> Claim:
        """Return the claim that SABCE leads a rival."""
        published = [self.published("sabce", cell) - self.published(rival, cell) for cell in cells]
        leads = [self.lead((*cell, "sabce"), (*cell, rival)) for cell in cells]
        assert not any(self.runs.shortcuts[(*cell, rival)] for cell in cells), "run rivals in full"
        shown = figures(published, "+z.1f"), intervals(leads, "+z.1f")
        return Claim(text, settings, *shown, [above(lead, 0) for lead in leads], lacking=MORE_DATA)


def _accuracies(folder: Path) -> Iterator[Claim]:
    genes, larger, centroids = (Scores(folder, name) for name in ("table4", "table5", "table1"))
    small, large = ([(data, top) for data in genes.sets] for top in (10, 50))
    on_genes, on_larger = ", ".join(genes.sets), ", ".join(larger.sets)
    text = f"Its accuracy with 10 genes of {on_genes} ([Table 4](table4.md))"
    yield genes.reproduces(text, PROGRAM, small)
    yield genes.reproduces("The same with 50 genes", PROGRAM, large)
    yield Scores(folder, "sabce", "table4", "form=printed").reproduces(
        "The loss of Eq. 2 gives those six accuracies ([comparison](sabce.md))",
        "The paper as printed, with its hyperparameters not tuned again for this loss",
        genes.cells,
    )
    for name in ("FsNet", "SCAE"):
        settings = f"{PROGRAM}; our {name}"
        yield genes.beats(f"It beats {name} in those cells", settings, name.lower(), genes.cells)
    settings, package = f"{PROGRAM}; our changed STG", "STG's own package, which the paper ran"
    claim = genes.beats("It beats STG in those cells", settings, "stg", genes.cells)
    yield claim._replace(missing=package)
    gains = [genes.lead((data, 50, "sabce"), (data, 10, "sabce")) for data in genes.sets]
    pairs = zip(small, large, strict=True)
    published = [genes.published("sabce", b) - genes.published("sabce", a) for a, b in pairs]
    yield Claim(
        "50 genes do better than 10",
        PROGRAM,
        figures(published, "+.1f"),
        intervals(gains, "+z.1f"),
        [above(gain, 0) for gain in gains],
        lacking="more samples",
    )
    text = f"Its accuracy with 50 features of {on_larger} ([Table 5](table5.md))"
    yield larger.reproduces(text, PROGRAM, larger.cells)
    ours = f"{PROGRAM}; our LassoNet"
    yield larger.beats("It beats LassoNet on those", ours, "lassonet", larger.cells)
    two = [("Fashion_MNIST", 50), ("ISOLET", 50)]
    claim = larger.beats("It beats STG on Fashion_MNIST and ISOLET", settings, "stg", two)
    yield claim._replace(missing=package)
    sets = ", ".join(centroids.sets)
    text = f"Adaptive centroids beat fixed ones on {sets} ([Table 1](table1.md))"
    yield centroids.beats(text, PROGRAM, "sbce", centroids.cells)
    if absent := [*genes.absent, *larger.absent]:
        text = f"Its results on {', '.join(absent)}"
        yield Claim(text, "–", "Tables 4 and 5", missing="a copy of these data sets")


def _sparsity(folder: Path) -> Iterator[Claim]:
    gates, seeds = read(folder, "figures/gates"), read(folder, "figures/overlap")
    kept, by_seed = 100 * gates.elbow / gates.features, (seeds.largest / seeds.smallest).max()
    yield Claim(
        "Most gates close ([Figure 4](figures/gates.md))",
        PROGRAM,
        "Most are near zero",
        f"{kept.min():.0f}% to {kept.max():.0f}% lie above the elbow, in one fit on each of "
        f"{len(gates)} sets. On gene data the seed moves that count by a factor of up to "
        f"{by_seed:.2f}",
        [bool(each * by_seed < 50) or None for each in kept],
    )
    first, second = (read(folder, f"figures/lambda{n}").elbow for n in (1, 2))
    moves = [each.max() / each.min() for each in (first, second)]
    yield Claim(
        "[λ₁](figures/lambda1.md) sets the sparsity, and [λ₂](figures/lambda2.md) hardly does",
        f"{PROGRAM}, on COIL20 in place of Activity",
        "Figure 5",
        f"λ₁ keeps {figures(first, 'd')} features, and λ₂ {figures(second, 'd')}, in one fit "
        f"each: factors of {figures(moves, '.2f')}, beside the seed's {by_seed:.2f}",
        [bool(first.is_monotonic_increasing and moves[0] > by_seed >= moves[1]) or None],
        lacking="more seeds",
    )
    proportion = seeds.largest / seeds.data.map(gates.set_index("data").features)
    chance = (proportion**seeds.seeds / (1 - (1 - proportion) ** seeds.seeds)).max()
    yield Claim(
        f"Five seeds' panels have most features in common on {', '.join(seeds.data)} (Jaccard "
        "index, per cent; [Figure 7](figures/overlap.md))",
        PROGRAM,
        figures(100 * seeds.published),
        f"{figures(100 * seeds.overlap)}, where random panels give under {100 * chance:.1g}. It "
        "is one group of five seeds, as in the paper, so the exact values cannot be compared",
        [bool(each > 0.5) or None for each in seeds.overlap],
        lacking="more seeds",
    )


def _other_figures(folder: Path) -> Iterator[Claim]:
    errors = pd.read_csv(folder / "figures/bottleneck.csv")
    spans = [100 * np.ptp(errors.groupby(name).error.mean()) for name in ("mu1", "mu2")]
    usual = errors.error.mean()
    yield Claim(
        "μ₁ matters more than μ₂ ([Figure 3](figures/bottleneck.md))",
        "Ours: 2,500 rows, 200 epochs, one seed",
        "Errors of 2.3 to 13.6, high only where μ₁ = 0",
        f"Errors of {100 * errors.error.min():.0f} to {100 * errors.error.max():.0f}. The two move "
        f"the mean by {figures(spans)} points, where one cell's standard error is "
        f"{100 * np.sqrt(usual * (1 - usual) / BOTTLENECK_ROWS):.0f}",
        missing="all of MNIST at full length, with several seeds",
    )
    stg = read(folder, "figures/stg").groupby("variant").open
    weak, strong = (stg.get_group(f"penalty={each}") for each in (0.00001, 0.01))
    yield Claim(
        "STG's gates do not close on gene data ([Figure 8](figures/stg.md))",
        "Our changed STG",
        "At none of nine penalties",
        f"Near the package's default penalty, {figures(weak, 'd')} stay open, as the paper says. "
        f"At a thousand times that, {figures(strong, 'd')} do. One fit each",
        missing="STG's own package, at the paper's nine penalties",
    )
    yield Claim("Its training times", "–", "Table 7, on a V100", missing="a run on a GPU")


def page(folder: Path) -> str:
    claims = [*_accuracies(folder), *_sparsity(folder), *_other_figures(folder)]
    genes = Scores(folder, "table4")
    leads = [genes.lead((*cell, "sabce"), (*cell, "anova")) for cell in genes.cells]
    cases = [case for each in claims if each.settings.startswith(PROGRAM) for case in each.cases]
    return f"""# Does SABCE reproduce?

{tally(claims)} With the authors' program, {cases.count(True)} cases are for the
paper, {cases.count(False)} against it and {cases.count(None)} open.

The paper is Ghosh and Kirby's, "Feature Selection using Sparse Adaptive Bottleneck
Centroid-Encoder". "{PROGRAM}" is our implementation of the loss in their released code,
with the paper's hyperparameters and no tuning of our own. [The manual](../docs/methods/sabce.md)
lists every departure, and [those of the rivals](../docs/methods/rivals.md).

Accuracies are in per cent, and a signed figure is a lead in points.

{claims_table(claims)}

## How a claim is judged

{RULES}

The paper compares means only. It copies FsNet's, SCAE's and LassoNet's figures from other papers,
with other splits and classifiers, while our methods share both.

The paper has no simple baseline. In Table 4's six cells SABCE leads ANOVA by
{figures((lead.value for lead in leads), "+z.1f")} points, and
{sum(lead.low > 0 for lead in leads)} of these intervals lie above 0.

{SOURCE}
"""
