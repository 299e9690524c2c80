"""Backward elimination inside a noisy network."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch

from fsbench.core.errors import warn
from fsbench.core.matrices import is_sparse
from fsbench.core.parameters import Count, NonNegative, Positive, Widths
from fsbench.core.seeds import derive_seed
from fsbench.engine.devices import training_on
from fsbench.engine.loop import Loop, Noise, require_finite, step_batches, take_rows
from fsbench.engine.stack import Stack
from fsbench.outcomes.classes import Classes
from fsbench.outcomes.continuous import Continuous
from fsbench.outcomes.survival import Survival
from fsbench.outcomes.two_classes import TwoClasses
from fsbench.selectors.base import USUAL_INVARIANCES
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.sieve.inputs import DenseInputs, SparseInputs
from fsbench.selectors.sieve.network import SieveNetwork
from fsbench.selectors.sieve.screening import Screen
from fsbench.selectors.stacked import StackedSelector

ROUNDS = 100
FEWEST_STEPS = 30
LAST_FEATURES = 5
WIDEST_START = 5000  # a step's cost grows with the living features
WARM_UP = 0.05  # the proportion of the steps before the first drop
SLOW_END = 1.5  # 1 would be a geometric fall; more gives the cheap, late rounds a larger share
# On a narrow table, and on one that is screened. Noise stabilises a panel, but fills it with
# near-copies, which many classes and a continuous outcome cannot afford.
EXTRA_NOISE = {TwoClasses: (0, 2), Classes: (0, 0), Continuous: (-0.5, -0.5), Survival: (0, 4)}


class SieveSelector(StackedSelector):
    """Network whose inputs compete against noise, while the weakest are dropped round by round.

    With gates ĝ, scaled to a root mean square of 1, and ε standard normal, it minimises

        class-balanced cross-entropy(MLP(x ⊙ ĝ + noise · ε))

    After each round it drops the features with the least `|ĝ_j|` · ‖W_j‖, averaged over `voters`
    networks. A feature's score is the proportion of the rounds that it lasted. Of more than
    `screen` features, ridge elimination first keeps that many.
    """

    noise: NonNegative | None = None
    hidden: Widths | None = None
    steps: Count | None = None
    learning_rate: Positive | None = None
    voters: Count | None = None
    batch_size: Count = 256
    weight_decay: NonNegative = 0.1
    screen: Count | None = None

    revision = 2
    takes_sparse = True
    invariances = USUAL_INVARIANCES - {"feature_units"}  # screening moderates the scale
    stackable = ("noise",)
    grid: ClassVar = {"noise": (0.5, 1.0, 2.0, 3.0, 5.0), "hidden": [(32,), (64,), (128,), (256,)]}

    def _rules(self, problem: Problem) -> dict[str, Any]:
        """Few rows need much noise, a narrow network, few steps and several opinions."""
        n, d, _ = problem.shape
        tallness = n / (n + 400)
        screen = min(max(200, 4 * n), WIDEST_START)
        if_narrow, if_wide = EXTRA_NOISE[type(problem.outcome)]
        extra = (if_wide if d > screen else if_narrow) * (1 - tallness) ** 2
        return {
            "screen": screen,
            "noise": round(2 * 0.5**tallness * (1 + extra), 2),
            "hidden": (8 * round(4 * 8**tallness),),
            "steps": 400 + round(14000 * n / (n + 2500)),
            "learning_rate": round(0.01 * 0.3**tallness, 4),
            "voters": round(3 - 2 * tallness),
        }

    def _model_bytes(self, n: int, d: int, n_outputs: int) -> float:
        assert self.hidden and self.voters  # noqa: PT018
        return 4 * self.voters * d * (2 * n + 4 * min(n, self.batch_size) + 6 * self.hidden[0])

    def _rank_alike(self, problems: Sequence[Problem]) -> list[Ranking]:
        assert self.screen
        if problems[0].X.shape[1] > self.screen:
            screens = [Screen.of(self._with_noise(problem), self.screen) for problem in problems]
            rankings = self._rank_alike([screen.problem for screen in screens])
            return list(map(Screen.widened, screens, rankings))
        if not is_sparse(problems[0].X):
            return super()._rank_alike(problems)
        cpu, no_columns = torch.device("cpu"), np.empty((len(problems[0].y), 0), np.float32)
        stacks = (Stack.of([no_columns], [p.target], [p.seed], cpu) for p in problems)
        with training_on(cpu):
            return [self._rank_stack(s, [p])[0] for s, p in zip(stacks, problems, strict=True)]

    def _with_noise(self, problem: Problem) -> Problem:
        """The rule for the noise goes by the width before screening."""
        own = problem.overrides.get("noise", self.noise)
        noise = self._rules(problem)["noise"] if own is None else own
        return replace(problem, overrides={"noise": noise})

    def _rank_stack(self, stack: Stack, problems: Sequence[Problem]) -> list[Ranking]:
        assert self.hidden and self.voters and self.steps and self.learning_rate  # noqa: PT018
        (n, d), voters = problems[0].X.shape, self.voters
        if self.steps < FEWEST_STEPS:
            warn(
                f"With {self.steps} steps the sieve drops features before it has learnt anything, "
                "so the ranking is little better than chance; raise steps."
            )
        per_voter = partial(torch.repeat_interleave, repeats=voters, dim=0)
        sigma = per_voter(self._per_model("noise", stack, problems))
        seeds = [derive_seed(seed, "voter", v) for seed in stack.seeds for v in range(voters)]
        X = per_voter(stack.X) if voters > 1 else stack.X
        stack = replace(stack, X=X, y=per_voter(stack.y), seeds=seeds)
        tables = [problem.X for problem in problems]
        inputs = SparseInputs(tables, voters) if is_sparse(tables[0]) else DenseInputs(X)
        net = SieveNetwork(stack, d, self.hidden, self.learning_rate, self.weight_decay)
        B = min(self.batch_size, n)
        Y = stack.head.balanced(stack.targets(), B)
        noise, batches = Noise(stack, B * d, "normal"), step_batches(stack, B, self.steps)

        def step() -> None:
            rows = batches.next() if batches else None
            x, y = inputs.batch(rows), Y if rows is None else take_rows(Y, rows)
            net.step(x, y, noise.draw(B, x.shape[2]), sigma)

        alive = torch.arange(d, device=stack.device).repeat(len(problems), 1)
        scores, done = torch.zeros_like(alive, dtype=torch.float64), 0
        for number, survivors in _rounds(d):
            until = math.ceil(self.steps * (WARM_UP + (1 - WARM_UP) * number / ROUNDS))
            Loop(step, stack.device).run(until - done)
            done, votes = until, net.strengths().double()
            votes = (votes / votes.mean(dim=1, keepdim=True)).unflatten(0, (-1, voters)).mean(dim=1)
            scores.scatter_(1, alive, (number - 1 / (1 + votes)) / ROUNDS)  # votes order a round
            kept = votes.topk(survivors, sorted=False).indices.sort().values
            alive, kept = alive.gather(1, kept), per_voter(kept)
            inputs.keep(kept)
            net.keep(kept)
        require_finite(scores)
        return list(map(Ranking, scores.cpu().numpy()))


def _rounds(d: int) -> list[tuple[int, int]]:
    """Return the number of each round that ends in a drop, and how many features outlive it."""
    numbers, last = np.arange(1, ROUNDS + 1), max(min(d - 1, LAST_FEATURES), 1)
    counts = np.rint(last * (d / last) ** (1 - numbers / ROUNDS) ** SLOW_END).astype(int)
    drops = np.diff(counts, prepend=d + 1) < 0
    return list(zip(numbers[drops].tolist(), counts[drops].tolist(), strict=True))
