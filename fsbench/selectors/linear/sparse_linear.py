"""L1-penalised logistic, linear and Cox regression, warm-started along a path of penalties."""

import numpy as np

from fsbench.core.matrices import Matrix, is_sparse
from fsbench.numerics.implicit import column_squares, without
from fsbench.numerics.scaling import covariate_basis
from fsbench.outcomes.target import Target

MOST_ITERATIONS = 500
MOST_ROUNDS = 10
SLACK = 0.9  # a column joins the working set once its gradient is this fraction of the penalty
STEP_GROWTH = 1.1


class SparseLinear:
    """Minimises the outcome's mean loss + penalty · ‖W‖₁, with a free intercept and covariates.

    Accelerated proximal gradient runs on a working set of columns, which grows until the optimality
    conditions hold for all of them. Arrays have classes or features first and rows last, so that
    the softmax runs along contiguous rows.
    """

    def __init__(self, X: Matrix, target: Target, covariates: np.ndarray | None = None) -> None:
        (n, self.d), self.outcome = X.shape, target.outcome
        self.y = self.outcome.standardised(target.values)[0]
        if is_sparse(X):
            centred = without(X, np.full((n, 1), n**-0.5))
            level = float(np.sqrt(column_squares(centred).mean() / n)) or 1.0
        else:
            centred = X - X.mean(axis=0)
            level = float(centred.std()) or 1.0
        # The covariates and the intercept come last, unpenalised and on the others' scale.
        basis = np.empty((n, 0)) if covariates is None else covariate_basis(covariates)
        free = (level * np.column_stack([basis * n**0.5, np.ones(n)])).astype(X.dtype)
        if is_sparse(X):
            self.columns = centred.beside(free).T
        else:
            self.columns = np.empty((self.d + free.shape[1], n), X.dtype)
            self.columns[: self.d], self.columns[self.d :] = centred.T, free.T
        self.W = np.zeros((target.n_outputs, len(self.columns)), X.dtype)
        self.W[:, -1] = self.outcome.null_linear_predictor(self.y) / level
        self.step = level**-2
        if covariates is not None:
            unpenalised = np.zeros(free.shape[1], X.dtype)
            fitted = self._descend(self.W[:, self.d :], free.T, unpenalised, 1e-4 * level)
            self.W[:, self.d :] = fitted[0]
        self.gradient = self._residual(self.W @ self.columns) @ self.columns.T
        self.largest_penalty = float(np.abs(self.gradient[:, : self.d]).max())

    def solve(self, penalty: float, tolerance: float) -> np.ndarray:
        """Return the weights (C, d) at this penalty, starting from the last ones."""
        penalties = (penalty * (np.arange(len(self.columns)) < self.d)).astype(self.W.dtype)
        for _ in range(MOST_ROUNDS):
            pull = np.abs(self.gradient).max(axis=0)
            is_working = self.W.any(axis=0) | (pull >= SLACK * penalties)
            self.W[:, is_working], logits = self._descend(
                self.W[:, is_working],
                self.columns[is_working],
                penalties[is_working],
                tolerance * penalty,
            )
            self.gradient = self._residual(logits) @ self.columns.T
            if np.abs(self.gradient[:, ~is_working]).max(initial=0) <= penalty:
                break
        return self.W[:, : self.d]

    def _residual(self, logits: np.ndarray) -> np.ndarray:
        """Return the mean loss's gradient at the logits (C, n)."""
        return self.outcome.mean_gradient(self.y, logits)

    def _descend(
        self, W: np.ndarray, columns: np.ndarray, penalties: np.ndarray, tolerance: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Run FISTA with restarts and a step that adapts both ways.

        Return the weights and logits.
        """
        logits = W @ columns
        ahead, ahead_logits, run = W, logits, 0
        for _ in range(MOST_ITERATIONS):
            residual = self._residual(ahead_logits)
            gradient = residual @ columns.T
            self.step *= STEP_GROWTH
            while True:
                new = ahead - self.step * gradient
                new -= new.clip(-self.step * penalties, self.step * penalties)
                move = new - ahead
                shift = move @ columns
                new_logits = ahead_logits + shift
                # Curvature from gradients: differences of the loss drown in float32 rounding.
                curvature = np.vdot(self._residual(new_logits) - residual, shift)
                if not self.step * curvature > np.vdot(move, move):
                    break
                self.step /= 2
            if np.abs(move).max() <= tolerance * self.step:
                return new, new @ columns
            run = run + 1 if np.vdot(move, new - W) > 0 else 0
            momentum = run / (run + 3)
            ahead = new + momentum * (new - W)
            ahead_logits = new_logits + momentum * (new_logits - logits)
            W, logits = new, new_logits
        return W, W @ columns
