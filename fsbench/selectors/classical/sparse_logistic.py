"""L1-penalised multinomial logistic regression, warm-started along a path of penalties."""

import numpy as np

MOST_ITERATIONS = 500
MOST_ROUNDS = 10
SLACK = 0.9  # a column joins the working set once its gradient is this share of the penalty
STEP_GROWTH = 1.1


class SparseLogistic:
    """Minimises mean cross-entropy + penalty · ‖W‖₁, with a free intercept.

    Accelerated proximal gradient runs on a working set of columns, which grows until the optimality
    conditions hold for all of them. Arrays have classes or features first and rows last, so that
    the softmax runs along contiguous rows.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.Y = (y == np.arange(y.max() + 1)[:, None]).astype(X.dtype)  # (C, n)
        centred = X - X.mean(axis=0)
        # The intercept is a last, unpenalised feature, on the scale of the others.
        level = float(centred.std()) or 1.0
        self.columns = np.vstack([centred.T, np.full((1, len(X)), level, X.dtype)])
        self.columns = np.ascontiguousarray(self.columns)  # (d + 1, n)
        self.W = np.zeros((len(self.Y), len(self.columns)), X.dtype)
        self.W[:, -1] = np.log(self.Y.mean(axis=1)) / level
        self.step = level**-2
        self.gradient = self._residual(self.W @ self.columns) @ self.columns.T
        self.largest_penalty = float(np.abs(self.gradient[:, :-1]).max())

    def solve(self, penalty: float, tolerance: float) -> np.ndarray:
        """The weights (C, d) at this penalty, starting from the last ones."""
        penalties = np.append(np.full(len(self.columns) - 1, penalty), 0).astype(self.W.dtype)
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
        return self.W[:, :-1]

    def _residual(self, logits: np.ndarray) -> np.ndarray:
        """The loss's gradient at the logits (C, n)."""
        P = np.exp(np.maximum(logits - logits.max(axis=0), -50))  # denormals are slow
        return (P / P.sum(axis=0) - self.Y) / logits.shape[1]

    def _descend(
        self, W: np.ndarray, columns: np.ndarray, penalties: np.ndarray, tolerance: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """FISTA with restarts and a step that adapts both ways. Returns weights and logits."""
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
