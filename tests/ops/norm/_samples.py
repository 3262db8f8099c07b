import torch

from harness import F32, F64

EPS = 1e-5

# Results are differences of terms of about this size.
TERMS = 4

MASKS = ([True, True, True], [True, False, False], [False, True, False], [False, False, True])


def masked(mask, names):
    """The outputMask, and a null for each output that it leaves out."""
    unwanted = (name for name, wanted in zip(names.split(), mask, strict=True) if not wanted)
    return {"outputMask": mask, **dict.fromkeys(unwanted)}


def statistics_dtype(dtype):
    return F64 if dtype == F64 else F32


def offset_rows(shape):
    """A mean that dwarfs the deviation, which a one-pass variance cannot survive."""
    return 1e4 + torch.randn(shape)
