"""What SCAE and FsNet share: k slots, each of which anneals onto one feature."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from fsbench.core.errors import warn
from fsbench.core.parameters import Count, NonNegative, Positive, Proportion
from fsbench.core.seeds import generator
from fsbench.engine.loop import Batches, Curve, Epochs, Schedule, require_finite
from fsbench.engine.stack import Stack
from fsbench.selectors.concrete.network import ConcreteNetwork, Weights
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stacked import StackedSelector

STEPS = 1000


class ConcreteSelector(StackedSelector):
    """With logits A (k, d), Gumbel noise G and a temperature T that falls geometrically,

        P = softmax((A + G) / T) over the features,   code = encoder(x Pᵀ)
        loss = cross-entropy(classifier(code))  +  reconstruction · mean (decoder(code) − x)²

    The encoder has 4h, 2h and h units, with h = `width`, and the decoder mirrors it. A subclass
    supplies A and the decoder's last matrix. `details_` holds `loss`, and for each slot its
    feature (`slots`), its largest noise-free probability (`sharpness`) and where that lies
    (`favourites`).
    """

    width: Count = 16
    dropout: Proportion = 0.2
    reconstruction: NonNegative = 1.0
    learning_rate: Positive = 0.003
    slot_learning_rate: Positive = 0.1
    epochs: Count | None = None
    batch_size: Count | None = None
    start_temperature: Positive = 10.0
    end_temperature: Positive = 0.1

    ranking, outcomes = "per_k", ("classes",)
    has_scores = False
    stackable = ("reconstruction",)
    presets: ClassVar = {
        "authors": {
            "reconstruction": 100.0,
            "learning_rate": 0.001,
            "slot_learning_rate": 0.001,
            "epochs": 6400,
            "batch_size": 32,
            "end_temperature": 0.01,
        }
    }
    grid: ClassVar = {"width": (8, 16, 32), "reconstruction": (0.0, 0.1, 1.0, 10.0, 100.0)}

    def _start(self, stack: Stack, slots: int) -> tuple[Weights, Weights]:
        """Return the logits (M, slots, d) and the decoder's last matrix."""
        raise NotImplementedError

    def _shape_rules(self, n: int, d: int, n_outputs: int) -> dict[str, Any]:
        batch_size = self.batch_size or (64 if d > 2 * n else 256)
        steps = STEPS if d > 2 * n else 3 * STEPS
        return {"batch_size": batch_size, "epochs": math.ceil(steps / math.ceil(n / batch_size))}

    def _model_bytes(self, n: int, d: int, n_outputs: int) -> float:
        assert isinstance(self.k, int) and self.batch_size  # noqa: PT018
        return 4 * d * (9 * self.k + 20 * self.width + n + 2 * min(n, self.batch_size)) + 2e6

    def _rank_stack(self, stack: Stack, problems: Sequence[Problem]) -> list[Ranking]:
        assert isinstance(self.k, int) and self.epochs  # noqa: PT018
        batches, Y = Batches(stack, self.batch_size, self.epochs), stack.targets()
        logits, output = self._start(stack, self.k)
        net = ConcreteNetwork(
            stack,
            logits,
            output,
            width=self.width,
            dropout=self.dropout,
            reconstruction=self._per_model("reconstruction", stack, problems),
            batch_size=batches.size,
            learning_rate=self.learning_rate,
            slot_learning_rate=self.slot_learning_rate,
        )
        cooling = Schedule(self._temperatures(self.epochs * batches.per_epoch).to(stack.device))
        curve, start = Curve(stack, self.epochs), logits.param.clone()

        def step(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
            return net.step(x, y, cooling.next())

        Epochs(batches, (stack.X, Y), step, curve.record).run(self.epochs)
        require_finite(logits.param)
        has_moved = (logits.param - start).norm(dim=(1, 2)) > 0.5 * start.norm(dim=(1, 2))
        if self.k < stack.X.shape[2] and not has_moved.all():
            warn(
                f"{type(self).__name__}'s slots have barely left their random start, so the "
                "selection is little better than chance; raise slot_learning_rate or epochs."
            )
        logs = logits.matrix().log_softmax(dim=2).cpu().numpy()
        return [_ranking(*member) for member in zip(logs, curve.finish(), problems, strict=True)]

    def _temperatures(self, steps: int) -> torch.Tensor:
        """Return a temperature for each step, the last of them `end_temperature`."""
        falling = np.geomspace(self.start_temperature, self.end_temperature, steps + 1)
        return torch.tensor(falling[1:], dtype=torch.float32)


def assign_uniquely(preferences: np.ndarray) -> np.ndarray:
    """Return a distinct column for each row: again and again, the largest entry with both still
    free."""
    left, features = preferences.copy(), np.full(len(preferences), -1)
    feature_options = left.argmax(axis=1)
    for _ in features:
        waiting = np.flatnonzero(features < 0)
        slot = waiting[left[waiting, feature_options[waiting]].argmax()]
        features[slot] = feature_options[slot]
        left[:, features[slot]] = -np.inf
        thwarted = waiting[feature_options[waiting] == features[slot]]
        feature_options[thwarted] = left[thwarted].argmax(axis=1)
    return features


def _ranking(logs: np.ndarray, loss: np.ndarray, problem: Problem) -> Ranking:
    """Rank by the slots' log-probabilities (k, d). A slot's second choice counts as a fill-in."""
    logs = np.where(problem.scaler.is_constant, logs.min() - 1, logs).astype(np.float64)
    # FsNet's logits saturate and tie, and the first columns must not win for being first.
    columns = generator(problem.seed, "slots").permutation(logs.shape[1])
    shuffled = logs[:, columns]
    slots, favourites = columns[assign_uniquely(shuffled)], columns[shuffled.argmax(axis=1)]
    is_favourite, scores = np.isin(slots, favourites), np.full(logs.shape[1], np.nan)
    scores[slots] = is_favourite + np.exp(logs[np.arange(len(slots)), slots])
    sharpness = np.exp(logs.max(axis=1))
    details = {"loss": loss, "slots": slots, "favourites": favourites, "sharpness": sharpness}
    return Ranking(scores, details=details, chosen=int(is_favourite.sum()))
