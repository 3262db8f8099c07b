"""Random tensor contents, from PyTorch's global generator, which the harness seeds."""

import math

import torch

from .dtypes import BOOL, F32, F64, I64, INT4
from .samples import SPECIAL


def random_values(shape, dtype, values):
    if callable(values):
        return torch.as_tensor(values(shape)).expand(shape)
    if dtype.is_complex:
        parts = (random_values(shape, dtype.to_real(), values) for _ in range(2))
        return torch.complex(*parts)
    if values == SPECIAL:
        return _with_special_values(random_values(shape, dtype, None), dtype)
    if dtype.is_floating_point:
        if values:
            return torch.empty(shape, dtype=F64).uniform_(*values)
        return torch.randn(shape, dtype=F64 if dtype == F64 else F32)  # FP32's are vectorised.
    least, greatest = _integer_limits(dtype)
    low, high = values or (-100, 100)
    low = max(math.ceil(low), least)
    return torch.randint(low, max(min(math.ceil(high), greatest + 1), low + 1), shape)


def _integer_limits(dtype):
    if dtype in (BOOL, INT4):
        return (0, 1) if dtype == BOOL else (-8, 7)
    return torch.iinfo(dtype).min, min(torch.iinfo(dtype).max, torch.iinfo(I64).max)


def _with_special_values(ordinary, dtype):
    if dtype.is_floating_point:
        info = torch.finfo(dtype)
        special = [0.0, 1.0, math.inf, math.nan, info.max, info.tiny, info.tiny * info.eps]
        special += [-value for value in special]
    else:
        least, greatest = _integer_limits(dtype)
        special = [0, 1, least, least + 1, greatest - 1, greatest]
    choices = torch.tensor(special, dtype=ordinary.dtype)
    chosen = choices[torch.randint(len(special), ordinary.shape)]
    return torch.where(torch.rand(ordinary.shape) < 0.5, chosen, ordinary)
