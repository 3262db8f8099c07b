import pytest
import torch

import foothill
from harness import F32, F64, Out, T, call, data, record

MATRICES = [(5, 5), (2, 1, 3, 17, 17), (1, 1), (0, 3, 3), (2, 0, 0), (70, 70)]
OBLONG = [(2, 7, 4), (3, 1, 4, 7), (70, 9), (3, 0), (0, 3), (0, 2, 3)]


def noise(shape, dtype):
    return torch.randn(shape, dtype=torch.complex128 if dtype.is_complex else F64)


def conditioned(shape, dtype):
    """Close to a permutation, so that rows are exchanged and no error is magnified."""
    rows, columns = shape[-2:]
    permutation = torch.eye(max(rows, columns)).roll(1, 0)
    signs = 2 - 4 * (torch.arange(columns) % 3 == 0)
    spread = (
        permutation[:, :columns].flip(0)[:rows] if rows == columns else torch.eye(rows, columns)
    )
    return T(
        shape, values=lambda s: noise(s, dtype) / (4 * max(*s[-2:], 1) ** 0.5) + spread * signs
    )


def positive(shape, dtype):
    def values(shape):
        x = noise(shape, dtype) / (4 * max(shape[-1], 1) ** 0.5)
        return x + x.mH + 3 * torch.eye(shape[-1])

    return T(shape, values=values)


def failing(values, *options):
    return call(data(values), *options).on(F32).judged(reference=lambda self: self)


# Errors grow with the length of the sums, which the FP64 reference rounds too.
ACCURACY = {"scale": 2, "ulps": lambda self: 4 + max(self.shape[-2:]) ** 0.5}

record(
    "Inverse",
    reference=lambda self: self.inverse(),
    alias="self",
    samples=[
        lambda dtype, shape=MATRICES: call(conditioned(shape, dtype)),
        failing([[[1.0, 0], [0, 1]], [[1, 2], [2, 4]]]).faults("singular matrix, at position 1"),
        call(T(2, 3)).rejected("square"),
    ],
    big=call(conditioned((100, 20, 20), F32)),
    timed=call(conditioned((512, 512), F32)),  # PyTorch's threaded LU of a batch gives bad pivots
    **ACCURACY,
)

record(
    "LinalgCholesky",
    reference=lambda self, upper: torch.linalg.cholesky(self, upper=upper),
    samples=[
        lambda dtype, shape=MATRICES, upper=(False, True): call(positive(shape, dtype), upper),
        call(data([[4.0, torch.nan], [2, 10]]), False).on(F32).gives([[2.0, 0], [1, 3]]),
        failing([[1.0, 2], [2, 1]], False).faults("positive definite"),
        call(T(2, 3), False).rejected("square"),
    ],
    big=call(positive((100, 20, 20), F32), False),
    timed=call(positive((8, 256, 256), F32), False),
    **ACCURACY,
)


def qr(self, mode):
    q, r = torch.linalg.qr(self, ("reduced", "complete", "r")[mode])
    return None if mode == 2 else q, r


def dominant(shape, dtype):
    """Each reflection takes its sign from a diagonal element, which must be far from zero."""
    return T(
        shape,
        values=lambda s: noise(s, dtype) / (4 * max(*s[-2:], 1) ** 0.5) + 2 * torch.eye(*s[-2:]),
    )


record(
    "LinalgQr",
    reference=qr,
    samples=[
        lambda dtype, shape=(*OBLONG, (5, 5)), mode=(0, 1): call(dominant(shape, dtype), mode),
        lambda dtype: call(dominant((7, 4), dtype), 2, Q=Out(0)),
        call(T(4, 3), 0, Q=Out(4, 4)).rejected("Q"),
    ],
    big=call(dominant((100, 30, 20), F32), 0),
    timed=call(dominant((8, 256, 256), F32), 0),
    **ACCURACY,
)

record(
    "Slogdet",
    reference=lambda self: tuple(torch.linalg.slogdet(self)),
    out_dtype={"logOut": lambda dtype: dtype.to_real()},
    scale=lambda self: 1 + self.shape[-1],
    samples=[
        lambda dtype, shape=MATRICES: call(conditioned(shape, dtype)),
        call(data([[1.0, 2], [2, 4]])).on(F32).gives(0.0, -torch.inf),
        call(data(torch.eye(3) * -1e30)).on(F32),
        call(T(2, 3), signOut=Out(()), logOut=Out(())).rejected("square"),
    ],
    big=call(conditioned((100, 20, 20), F32)),
    timed=call(conditioned((8, 256, 256), F32)),
)


def svd(input, fullMatrices, computeUV):
    """Singular vectors are not unique, but for an empty matrix: a test below judges the others."""
    u, sigma, vh = torch.linalg.svd(input, fullMatrices)
    return (sigma, u, vh.mT) if computeUV and input.numel() == 0 else (sigma, None, None)


record(
    "Svd",
    reference=svd,
    # LAPACK's bound: the largest singular value, times a slowly growing function of the size.
    scale=lambda input: 2 * max(input.shape[-2:]) ** 0.5 + 2,
    ulps=lambda input: 4 + max(input.shape[-2:]) ** 0.5,
    samples=[
        lambda shape=(*OBLONG, *MATRICES): call(T(shape), False, False),
        call(T(2, 7, 4), True, True, u=Out(2, 7, 7), v=Out(2, 4, 4)),
        lambda shape=((3, 0), (0, 3)), full=(False, True): call(T(shape), full, True),
        call(data([[1.0, torch.inf]]), False, False, sigma=Out(1)).faults("infinity"),
        call(T(7, 4), False, True, u=Out(7, 7), v=Out(4, 4)).rejected("u"),
    ],
    big=call(T(100, 20, 20), False, False),
    timed=call(T(8, 256, 256), False, False),
    peer=lambda input: torch.linalg.svdvals(input),
)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(("m", "n"), [(1, 1), (40, 40), (90, 30), (30, 90), (33, 30), (200, 2)])
def test_singular_vectors_are_orthonormal_and_give_the_matrix(m, n, full):
    a, k = torch.randn(2, m, n, dtype=F64, generator=torch.Generator().manual_seed(0)), min(m, n)
    sigma, u, v = a.new_empty(2, k), *(a.new_empty(2, i, i if full else k) for i in (m, n))
    foothill.ops.Svd(a, full, True, sigma, u, v)
    assert (u[..., :k] * sigma[:, None] @ v[..., :k].mT - a).abs().max() < 1e-12
    for vectors in u, v:
        assert (vectors.mT @ vectors - torch.eye(vectors.shape[-1])).abs().max() < 1e-13
