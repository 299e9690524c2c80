"""LassoNet's proximal operator without a sort, compiled by Numba. Import this module late."""

import numpy as np

from fsbench.engine.cpu_kernels import kernel


@kernel
def prox_rows(V: np.ndarray, units: int, t: np.ndarray, hierarchy: float) -> None:
    """Solve `hierarchical_prox` by Newton's method on ρ = ‖b‖.

    ρ is the root of the rising, concave ρ − ‖v‖ + t − M Σ max(|u| − M ρ, 0). So after one step the
    iterates only rise, and they stop when the set of clipped entries repeats. Starting from ‖v‖,
    where the last step left it, that takes two or three passes.
    """
    M, zero, one = np.float32(hierarchy), np.float32(0), np.float32(1)
    for model in range(V.shape[0]):
        for j in range(V.shape[1]):
            u, v = V[model, j, :units], V[model, j, units:]
            square = zero
            for c in range(len(v)):
                square += v[c] * v[c]
            r = rho = np.sqrt(square)
            last = -one
            for passes in range(units + 2 if r > 0 else 0):
                cap, total, count = M * rho, zero, zero
                for h in range(len(u)):
                    size = abs(u[h])
                    is_clipped = np.float32(size > cap)  # a branch would not vectorise
                    total += size * is_clipped
                    count += is_clipped
                if count == last or (passes > 1 and count > last):  # a rise is only rounding
                    break
                last, rho = count, max((r - t[model] + M * total) / (one + count * M * M), zero)
            cap, shrink = M * rho, rho / r if r > 0 else zero
            for h in range(len(u)):
                u[h] = -cap if u[h] < -cap else cap if u[h] > cap else u[h]
            for c in range(len(v)):
                v[c] *= shrink
