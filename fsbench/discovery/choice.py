"""Which candidate `discover` chooses, and how well the whole procedure does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsbench.analysis.across_cohorts import AcrossCohorts
from fsbench.analysis.correction import Correction, Interval, OutOfFold, Rule
from fsbench.data.cohorts.batches import batches_of, sites_of
from fsbench.data.dataset import Dataset
from fsbench.discovery.calibration import held_out, shrunk_apart
from fsbench.discovery.candidates import DEFAULT_SIZE, PREDICTOR, Candidates, Form
from fsbench.outcomes.base import Calibration
from fsbench.outcomes.metrics import Metric
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.pipeline.predictors.linear import Linear
from fsbench.pipeline.preprocessing import FittedSteps
from fsbench.protocols.base import Protocol
from fsbench.store.records import Evaluation
from fsbench.study.plan.panel_rules import PanelRule
from fsbench.study.results import Run


class Candidate(NamedTuple):
    """One selector, or control, at one panel size."""

    run: Run
    rule: PanelRule

    @property
    def evaluations(self) -> Sequence[Evaluation]:
        return self.run.evaluations[self.rule, PREDICTOR]


CHANCE = "chance"  # the model that knows no feature


@dataclass(frozen=True)
class Procedure:
    """The choice among the candidates, and all that their out-of-fold predictions say of it."""

    candidates: Candidates

    @property
    def data(self) -> Dataset:
        return self.candidates.experiment.data

    @property
    def protocol(self) -> Protocol:
        return self.candidates.experiment.protocol

    @property
    def metric(self) -> Metric:
        return METRIC_NAMED[self.candidates.random.metric]

    @cached_property
    def _competing(self) -> list[Candidate]:
        return [Candidate(run, rule) for run in self.candidates.runs for rule in run.rules]

    @cached_property
    def eligible(self) -> list[Candidate]:
        """Return the competing candidates, and then all of them again in each other form."""
        runs = (each.run for each in self.candidates.alternatives)
        return [*self._competing, *(Candidate(run, rule) for run in runs for rule in run.rules)]

    @cached_property
    def _controls(self) -> list[Candidate]:
        candidates = self.candidates
        runs = filter(None, [candidates.random, candidates.covariates, *candidates.blocks.values()])
        return [Candidate(run, rule) for run in runs for rule in run.rules]

    @cached_property
    def _column(self) -> dict[Candidate | str, int]:
        """Return each model's place in the tables of scores. The rule takes the eligible first."""
        models: list[Candidate | str] = [*self.eligible, *self._controls, CHANCE]
        return {model: column for column, model in enumerate(models)}

    @cached_property
    def _covariates_only(self) -> Candidate | None:
        run = self.candidates.covariates
        return Candidate(run, run.rules[0]) if run else None

    @property
    def _is_shrunk_in_folds(self) -> bool:
        """Tell whether the estimate must allow for the shrinkage of the model that is handed on."""
        return self.metric.name in self.data.outcome.moved_by_slope

    @cached_property
    def folds(self) -> OutOfFold:
        evaluations = [model.evaluations for model in (*self.eligible, *self._controls)]
        if self._is_shrunk_in_folds:
            evaluations = [shrunk_apart(self.data, each) for each in evaluations]
        folds = OutOfFold.of(self.data, evaluations, self.protocol.round_size)
        guess = self.data.outcome.chance_prediction(self.data.y)
        parts = zip(folds.rows, folds.scores, strict=True)
        return replace(folds, scores=[np.vstack([own, guess[None, rows]]) for rows, own in parts])

    @property
    def rule(self) -> Rule:
        runs = self.candidates.runs
        usual_size = len(self.candidates.required) + DEFAULT_SIZE
        rules = runs[0].rules
        usual_rule = next((rule for rule in reversed(rules) if rule.size <= usual_size), rules[0])
        count = len(self._competing)
        return Rule(
            selectors=np.array([runs.index(each.run) for each in self._competing]),
            sizes=np.array([each.rule.size for each in self._competing]),
            default=self._column[Candidate(runs[0], usual_rule)],
            forms=np.arange(count, len(self.eligible)).reshape(-1, count),
        )

    @cached_property
    def across_cohorts(self) -> AcrossCohorts | None:
        if self.data.cohorts is None:
            return None
        cohorts = [each.within(batches_of(self.data)) for each in self.folds.parts()]
        return AcrossCohorts(cohorts, self.data, self.rule, self.metric, self.protocol.seed)

    @cached_property
    def correction(self) -> Correction | AcrossCohorts:
        """Return the choice and its estimate. With --batch, both go by scores within batches."""
        if self.across_cohorts:
            return self.across_cohorts
        folds = self.folds.within(batches_of(self.data))
        return Correction.of(folds, self.rule, self.metric, self.protocol.seed)

    @property
    def chosen(self) -> Candidate:
        return self.eligible[self.correction.choice]

    @property
    def form(self) -> Form:
        """Return the form of the chosen candidate."""
        forms = {each.run: each.form for each in self.candidates.alternatives}
        return forms.get(self.chosen.run, self.candidates.form)

    def final_steps(self, panel: np.ndarray) -> FittedSteps:
        """Return the preprocessing of the final model, which has this panel."""
        steps, columns = self.candidates.experiment.fitted_steps, np.sort(panel)
        if not self.form.is_within_panel:
            return steps
        return steps.within_panel(self.data.values[:, columns], columns)

    @property
    def gain_over_included(self) -> Interval | None:
        """Return what the procedure gains on the features of --include alone, if there are any."""
        if not self.candidates.constraints.included:
            return None
        run = self.candidates.runs[0]
        return self.gain_over(Candidate(run, run.rules[0]))

    @property
    def included_alone(self) -> float:
        """Return the score of the smallest candidate, which with --include holds nothing else."""
        run = self.candidates.runs[0]
        return self.cross_validated(Candidate(run, run.rules[0]))

    def gain_over(self, other: Candidate) -> Interval:
        """Return what the whole procedure gains on one candidate or control."""
        return self.correction.gain_over(self._column[other])

    @property
    def random_panels(self) -> Candidate | None:
        """Return the random panels of the chosen size, unless that leaves nothing to chance."""
        run, size = self.candidates.random, self.chosen.rule.size
        constraints = self.candidates.constraints
        if not len(constraints.included) < size < self.data.shape[1] - len(constraints.excluded):
            return None
        return next(Candidate(run, rule) for rule in run.rules if rule.size == size)

    def cross_validated(self, candidate: Candidate) -> float:
        """Return a candidate's plain score, which is not corrected for any choice."""
        return float(self.correction.plain[self._column[candidate]])

    @property
    def final_panel(self) -> np.ndarray:
        """Return what the chosen candidate selects on all rows, best first."""
        (panel,) = self.candidates.on_all_rows[self.chosen.run].panels(self.chosen.rule)
        return panel

    @property
    def predictor(self) -> Linear:
        return Linear(**self.chosen.evaluations[0].params)

    @cached_property
    def score(self) -> Interval:
        """Return the estimate for new samples, which allows for the choice."""
        return self.correction.score

    @property
    def chance(self) -> float:
        """Return the chance level of the metric."""
        if sites_of(self.data) is not None:  # it is then scored site by site, like any model
            return round(float(self.correction.plain[self._column[CHANCE]]), 12) + 0.0
        return self.data.outcome.chance(self.metric.name, self.data.y)

    @cached_property
    def beats_chance(self) -> bool:
        """Tell whether the panel measurably follows the outcome.

        Between sites, a level can be wrong though the features matter, or right though they do not.
        So there the panel must rank the samples of one site better than chance does.
        """
        guess = self._column[CHANCE]
        if sites_of(self.data) is not None:
            return self.correction.by(self.data.outcome.ranking_metric).gain_over(guess).low > 0
        is_ahead = self.correction.gain_over(guess).low > 0
        is_paired = self.metric.sign < 0  # there, the chance level varies with the rows
        return is_ahead and (is_paired or self.score.is_better_than(self.chance, self.metric))

    @property
    def covariates_alone(self) -> float | None:
        return self.cross_validated(self._covariates_only) if self._covariates_only else None

    @property
    def gain_over_covariates(self) -> Interval | None:
        return self.gain_over(self._covariates_only) if self._covariates_only else None

    @property
    def has_signal(self) -> bool:
        gain = self.gain_over_covariates
        return self.beats_chance and (gain is None or gain.low > 0)

    @property
    def across_batches(self) -> float | None:
        """Return the chosen candidate's score where batches are mixed, and so can help it."""
        if not self.data.batch_column or self.across_cohorts:
            return None
        return float(self.folds.whole(self.metric.name)[self.correction.choice])

    @property
    def _chosen_scores(self) -> list[np.ndarray]:
        return [part[self.correction.choice] for part in self.folds.scores]

    @cached_property
    def calibration(self) -> Calibration:
        if self.metric.needs_probabilities:
            return Calibration()  # the estimate is of these very probabilities
        own = held_out(self.data, self.chosen.evaluations)
        return self.data.outcome.calibration(self.data.y, own, is_balanced=self.predictor.balanced)

    @cached_property
    def predictions(self) -> list[np.ndarray]:
        """Return the chosen candidate's scores in each part of `folds`, as calibrated."""
        if self._is_shrunk_in_folds:
            return self._chosen_scores
        return [self.data.outcome.calibrated(s, self.calibration) for s in self._chosen_scores]
