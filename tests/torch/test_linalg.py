"""Factorisations and transforms through torch_npu, whose process has a LAPACK of its own."""

import pytest
import torch


def product_of_svd(a):
    u, sigma, vh = torch.linalg.svd(a[:, :4], full_matrices=False)
    return u * sigma[:, None] @ vh, sigma


CALLS = {
    "inverse": torch.inverse,
    "cholesky": torch.linalg.cholesky,
    "qr": lambda a: tuple(torch.linalg.qr(a[..., :4])),
    "slogdet": lambda a: tuple(torch.slogdet(-a)),
    "svd": product_of_svd,
    "solve_triangular": lambda a: torch.linalg.solve_triangular(a, a[..., :2], upper=True),
    "stft": lambda a: torch.view_as_real(
        torch.stft(a.flatten(1), 14, 3, window=a[0].flatten()[:14], return_complex=True)
    ),
    "fft": lambda a: torch.view_as_real(torch.fft.rfft2(a)),
}


@pytest.mark.parametrize("name", CALLS)
def test_values(name):
    root = torch.randn(2, 7, 7) / 3
    a = root @ root.mT + torch.eye(7)
    torch.testing.assert_close(CALLS[name](a.npu()), CALLS[name](a), check_device=False)
