"""Seeded draws through torch_npu. A wrong prototype shows as a wrong distribution."""

import pytest
import torch
from torch.distributions import Exponential, Normal, Uniform

pytestmark = pytest.mark.usefixtures("stays_on_the_device")
N = 50_000


def empty():
    return torch.empty(N, device="npu")


def full(value):
    return empty().fill_(value)


DRAWS = {
    "uniform_": (lambda: empty().uniform_(-1, 3), Uniform(-1, 3)),
    "normal_": (lambda: empty().normal_(1, 3), Normal(1, 3)),
    "normal of numbers": (lambda: torch.normal(1, 3, (N,), device="npu"), Normal(1, 3)),
    "normal of means": (lambda: torch.normal(full(1), 3), Normal(1, 3)),
    "normal of deviations": (lambda: torch.normal(1, full(3)), Normal(1, 3)),
    "normal of both": (lambda: torch.normal(full(1), full(3)), Normal(1, 3)),
    "exponential_": (lambda: empty().exponential_(4), Exponential(4)),
    "randint": (lambda: torch.randint(-(10**6), 10**6, (N,), device="npu"), Uniform(-1e6, 1e6)),
    "randperm": (lambda: torch.randperm(2 * N, device="npu")[:N], Uniform(0, 2 * N)),
    "multinomial": (lambda: full(1).multinomial(N, True), Uniform(0, N)),
    "rrelu": (lambda: torch.rrelu(full(-1), 0.25, 0.5, True), Uniform(-0.5, -0.25)),
}


@pytest.mark.parametrize("name", DRAWS)
def test_distribution_and_seeding(name):
    draw, distribution = DRAWS[name]
    first, second = draw().cpu(), draw().cpu()
    torch.manual_seed(0)
    assert torch.equal(draw().cpu(), first)
    assert torch.stack([first, second]).double().corrcoef()[0, 1].abs() < 0.02
    # Kolmogorov's statistic exceeds 1.95 one time in a thousand.
    shares = distribution.cdf(first.double().sort().values)
    assert (shares - torch.linspace(0, 1, N)).abs().max() * N**0.5 < 1.95


def test_bernoulli():
    for drawn in empty().bernoulli_(0.3), full(0.3).bernoulli():
        assert abs(drawn.cpu().mean() - 0.3) < 0.008


def test_dropout_keeps_the_same_elements_of_the_gradient():
    x = torch.ones(250, 201, device="npu", requires_grad=True)
    y = torch.nn.functional.dropout(x.T, 0.2)
    y.sum().backward()
    assert y.cpu().unique().tolist() == [0, 1.25]
    assert abs((y == 0).cpu().float().mean() - 0.2) < 0.008
    assert torch.equal(x.grad.T.cpu(), y.cpu())


def test_bad_weights_are_an_exception(capfd):
    with pytest.raises(RuntimeError, match="507035"):
        torch.tensor([0.5, torch.nan]).npu().multinomial(1).cpu()
    assert "a negative number, an infinity or NaN" in capfd.readouterr().err
