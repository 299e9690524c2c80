import numpy as np
import pytest
import torch
from scipy.optimize import minimize_scalar

from fsbench.selectors.lassonet.prox import hierarchical_prox, prox_by_sorting

both_forms = pytest.mark.parametrize("prox", [hierarchical_prox, prox_by_sorting])


@both_forms
@pytest.mark.parametrize(
    ("t", "M", "expected"),
    [
        (1, 2.0, [2.4, -2, 0.5, 0.72, -0.96]),
        (1, 1.0, [1.666667, -1.666667, 0.5, 1, -1.333333]),
        (0, 2.0, [2.8, -2, 0.5, 0.84, -1.12]),
        (0.25, 0.0, [0, 0, 0, 0.45, -0.6]),
        (12.001, 2.0, [0, 0, 0, 0, 0]),
    ],
)
def test_check_values(prox, t, M, expected):
    V = torch.tensor([[[3, -2, 0.5, 0.6, -0.8], [3, -2, 0.5, 0, 0]]])
    prox(V, 3, torch.full((1, 1, 1), float(t)), M)
    np.testing.assert_allclose(V[0, 0], expected, atol=1e-5)
    assert V[0, 0].any() == any(expected)
    assert not V[0, 1].any()


@both_forms
@pytest.mark.parametrize("M", [0.3, 10.0])
def test_each_row_minimises_the_proximal_objective_at_its_models_t(prox, M):
    generator = torch.Generator().manual_seed(0)
    start = torch.randn(3, 8, 23, generator=generator) * torch.logspace(-2, 0.5, 8)[:, None]
    V, t = start.clone(), torch.tensor([0.0, 0.5, 8.0])
    prox(V, 20, t.view(3, 1, 1), M)
    for model, j in np.ndindex(3, 8):
        u, v = np.split(start[model, j].double().numpy(), [20])

        def row(rho, u=u, v=v):
            return np.append(u.clip(-M * rho, M * rho), rho * v / np.linalg.norm(v))

        def objective(rho, target=np.append(u, v), t=float(t[model])):  # noqa: B008
            return np.square(row(rho) - target).sum() / 2 + t * rho

        best = minimize_scalar(objective, bounds=(0, 50), options={"xatol": 1e-10})
        np.testing.assert_allclose(V[model, j], row(best.x), atol=2e-5)
    assert 0 < V.any(dim=2).sum() < 24
