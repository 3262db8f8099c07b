"""Samples whose results fit their dtype, though the obvious steps towards them do not."""

import torch


def far_norm(x, p, dim):
    """The norm in units of the element that weighs most."""
    unit = torch.linalg.vector_norm(x, p * torch.inf, dim, keepdim=True)
    return torch.linalg.vector_norm(x / unit, p, dim) * unit.squeeze(dim)


def swinging(power, period):
    """Values in runs of `period` along the first axis: near 2**power, and then near its inverse."""

    def values(shape):
        signs = 1 - 2 * (torch.arange(shape[0]) // period % 2)
        sizes = 2.0 ** (power * signs.double()).reshape(-1, *[1] * (len(shape) - 1))
        return sizes * (1 + (torch.rand(shape, dtype=torch.float64) - 0.5) / 64)

    return values


def far_products(x):
    """The running products along the first axis, with the powers of two kept apart."""
    powers = x.abs().log2().round()
    return (x * 2**-powers).cumprod(0) * 2 ** powers.cumsum(0)
