"""LassoNet's proximal operator."""

import torch
from torch import Tensor


def hierarchical_prox(V: Tensor, units: int, t: Tensor, M: float) -> None:
    """Replace each row (u, v) of V (models, d, units + C) by the solution (w, b) of

        min ½ ‖b − v‖² + ½ ‖w − u‖² + t ‖b‖₂   subject to   ‖w‖∞ ≤ M ‖b‖₂

    with one t for each model, (models, 1, 1). A row with v = 0 becomes zero.
    """
    if V.is_cpu:
        from fsbench.selectors.lassonet.prox_kernel import prox_rows

        prox_rows(V.numpy(), units, t.flatten().numpy(), M)
    else:
        prox_by_sorting(V, units, t, M)


def prox_by_sorting(V: Tensor, units: int, t: Tensor, M: float) -> None:
    """If the m largest |u| are clipped, ‖b‖ = (‖v‖ − t + M · their sum) / (1 + m M²).

    The true m is the one that makes this largest.
    """
    u, v = V[..., :units], V[..., units:]
    r = torch.linalg.vector_norm(v, dim=2, keepdim=True)
    sums = torch.nn.functional.pad(u.abs().sort(dim=2, descending=True).values.cumsum(2), (1, 0))
    m = torch.arange(units + 1, device=V.device)
    rho = ((r - t + M * sums) / (1 + m * M**2)).amax(dim=2, keepdim=True).clamp_(min=0) * (r > 0)
    v.mul_(rho / torch.where(r > 0, r, 1))
    u.clamp_(-M * rho, M * rho)
