import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from fsbench.selectors.bfs.dual import Gram, least_norm, least_norm_by_qp

entries = st.integers(-50, 50).map(lambda value: value / 10)
vectors = st.tuples(entries, entries, entries)
constraints = st.floats(0, 2 * np.pi).map(lambda angle: (np.sin(angle), -np.cos(angle)))
multiples = st.tuples(vectors, entries).map(lambda v: (v[0], tuple(v[1] * x for x in v[0])))
gradients = st.tuples(vectors, vectors) | multiples


def gram_of(G):
    return Gram(G[0] @ G[0], G[0] @ G[1], G[1] @ G[1])


@given(gradients, st.none() | constraints)
@example(((1, 2, 3), (2, 4, 6)), (0.6, -0.8))  # parallel
@example(((1, 2, 3), (1, 2, 3)), None)  # equal
@example(((1, 2, 3), (-2, -4, -6)), (-0.6, 0.8))  # opposite
@example(((0, 0, 0), (1, 2, 3)), (-0.6, 0.8))
@example(((0, 0, 0), (0, 0, 0)), (0.6, -0.8))
@example(((1, 0, 0), (0, 1, 0)), (-0.6, -0.8))  # the triangle holds the origin
def test_closed_form_agrees_with_cvxopt(pair, z):
    G = np.array(pair, dtype=float)
    closed, solved = least_norm(gram_of(G), z) @ G, least_norm_by_qp(gram_of(G), z) @ G
    np.testing.assert_allclose(closed, solved, atol=1e-4)


@given(gradients, st.none() | constraints, st.sampled_from([1e-4, 1.0, 1e4]))
def test_no_corner_of_the_hull_rises_along_the_descent(pair, z, imbalance):
    """The least-norm point d has ⟨v, d⟩ ≥ ‖d‖² for each corner v."""
    G = np.array(pair) * [[1], [imbalance]]
    d = least_norm(gram_of(G), z) @ G
    corners = np.array([*G, *([z @ G] if z else [])])
    assert (corners @ d >= d @ d - 1e-12 * np.sum(G**2)).all()


@pytest.mark.parametrize("solve", [least_norm, least_norm_by_qp])
@pytest.mark.parametrize("constrained", [False, True])
def test_a_stack_is_solved_like_its_members(solve, constrained):
    rng = np.random.default_rng(0)
    G, z = rng.normal(size=(12, 2, 3)), rng.normal(size=(12, 2))
    G[0], G[1, 0] = 0, G[1, 1]
    grams = [gram_of(pair) for pair in G]
    alone = [solve(gram, tuple(z[m]) if constrained else None) for m, gram in enumerate(grams)]
    stacked = solve(Gram(*torch.tensor(grams).T), tuple(torch.tensor(z).T) if constrained else None)
    assert stacked[0].dtype == torch.float64
    np.testing.assert_allclose(torch.stack(stacked, dim=1), alone, atol=1e-12)


def test_units_rescale_the_gradients():
    G = np.array([[1.0, 2, 3], [4, -5, 6]])
    np.testing.assert_allclose(gram_of(G).in_units((2, 5)), gram_of(G / [[2], [5]]))
