"""Feature selection by a group lasso on a network's input gradients."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor

from fsbench.core.parameters import Count, NonNegative, Positive, Proportion, Widths
from fsbench.engine.loop import Batches, Curve, Epochs, require_finite
from fsbench.engine.stack import Stack
from fsbench.engine.stopping import GPU_EPOCHS_BETWEEN_CHECKS, run_until_stopped
from fsbench.selectors.deep_lasso.network import DeepLassoNetwork
from fsbench.selectors.networks.early_stopping import BestEpoch
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stacked import StackedSelector, held_out

PROPORTION_HELD_OUT = 0.2


class DeepLasso(StackedSelector):
    """Network that pays for each feature to which its loss is sensitive.

    With L the mean loss of a batch X, and X_j the column of feature j, AdamW minimises

        (1 − penalty) · L  +  penalty · Σ_j ‖∂L / ∂X_j‖₂

    and the score of feature j is ‖∂L / ∂X_j‖₂ over the validation rows, at the epoch where their
    loss is least. Where there are none, a fifth of the rows is set aside.
    `details_` holds `loss`.
    """

    hidden: Widths = (100, 100)
    penalty: Proportion = 0.2
    learning_rate: Positive = 0.001
    weight_decay: NonNegative = 0.0002
    epochs: Count = 200
    patience: Count = 30
    batch_size: Count = 512

    revision = 2
    citation = (
        "Cherepanova et al., A Performance-Driven Benchmark for Feature Selection in Tabular Deep "
        "Learning (2023)"
    )
    stackable = ("penalty",)
    grid: ClassVar = {
        "penalty": (0.01, 0.03, 0.1, 0.2, 0.5),
        "learning_rate": (0.0003, 0.001, 0.003, 0.01),
    }

    def _model_bytes(self, n: int, d: int, n_outputs: int) -> float:
        rows = min(n, self.batch_size)
        return 4 * (7 * d * self.hidden[0] + (n + rows) * d + 4 * n * sum(self.hidden)) + 1e6

    def _rank_all(self, problems: Sequence[Problem]) -> list[Ranking]:
        return super()._rank_all(
            [problem.with_validation(PROPORTION_HELD_OUT) for problem in problems]
        )

    def _rank_stack(self, stack: Stack, problems: Sequence[Problem]) -> list[Ranking]:
        penalty = self._per_model("penalty", stack, problems)
        net = DeepLassoNetwork(stack, self.hidden, penalty, self.learning_rate, self.weight_decay)
        batches, Y = Batches(stack, self.batch_size, self.epochs), stack.targets()
        X_held, Y_held = held_out(stack, problems)
        best = BestEpoch(net.mlp.params, self.patience, self.epochs)
        curve = Curve(stack, self.epochs + GPU_EPOCHS_BETWEEN_CHECKS)

        def end(loss: Tensor) -> None:
            curve.record(loss)
            best.observe(stack.head.loss(net.mlp.forward(X_held), Y_held))

        run_until_stopped(Epochs(batches, (stack.X, Y), net.step, end), best.is_running, best.loss)
        best.restore()
        importances = net.importances(X_held, Y_held)
        require_finite(importances)
        lengths = (best.epoch + self.patience).clamp(max=self.epochs).long().tolist()
        results = zip(importances.cpu().numpy(), curve.finish(), lengths, strict=True)
        return [Ranking(scores, details={"loss": loss[:end]}) for scores, loss, end in results]
