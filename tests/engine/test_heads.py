import numpy as np
import pytest
import torch
from torch.nn import functional

from fsbench.engine.heads import head_for
from tests.helpers import KINDS, cohort_of, target_of


def plain_loss(y, outputs):
    if y.dtype.names:
        risk, events = outputs[:, 0], np.flatnonzero(y["event"])
        terms = [risk[y["time"] >= y["time"][i]].logsumexp(0) - risk[i] for i in events]
        return sum(terms) / len(y)
    if y.dtype.kind == "f":
        return functional.mse_loss(outputs[:, 0], torch.tensor((y - y.mean()) / y.std())) / 2
    return functional.cross_entropy(outputs, torch.tensor(y))


@pytest.mark.parametrize("kind", KINDS)
def test_each_head_and_each_linear_loss_agrees_with_autograd(kind):
    X, y = cohort_of(kind, n=40)
    outputs = torch.tensor(X[:, : target_of(y).n_outputs], requires_grad=True)
    (expected := plain_loss(y, outputs)).backward()
    head, ours = head_for(target_of(y).outcome), outputs.detach()[None]
    Y = head.targets(
        torch.tensor(head.encode(y, y))[None], target_of(y).n_outputs, torch.float64
    ).double()
    assert head.loss(ours, Y).item() == pytest.approx(expected.item())
    np.testing.assert_allclose(head.grad(ours, Y)[0], outputs.grad, atol=1e-8)

    target = (y - y.mean()) / y.std() if kind == "continuous" else y
    losses, slopes = target_of(y).outcome.loss(target, ours[0].numpy())
    assert losses.mean() == pytest.approx(expected.item())
    np.testing.assert_allclose(slopes / len(y), outputs.grad, atol=1e-8)


@pytest.mark.parametrize("spread", [100, 10_000])
def test_coxs_loss_holds_however_far_apart_the_risks_are(spread):
    X, y = cohort_of("survival", n=40)
    single = torch.tensor(spread * X[:, :1], dtype=torch.float32)
    outputs = single.double().requires_grad_()
    (expected := plain_loss(y, outputs)).backward()
    head = head_for(target_of(y).outcome)
    Y = torch.tensor(head.encode(y, y))[None]
    assert head.loss(single[None], Y).item() == pytest.approx(expected.item(), rel=1e-5)
    np.testing.assert_allclose(head.grad(single[None], Y)[0], outputs.grad, atol=1e-6)
