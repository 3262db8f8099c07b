"""Ascend's aclnn operators on NumPy arrays and PyTorch CPU tensors."""

from . import ops
from ._chips import Verdict, refusal, verdict
from ._dtypes import DType
from ._operator import Operator
from ._runtime import settings
from ._tensor import Tensor, TensorLike
from ._toolkit import toolkit_path
from .capi import AclError, api
from .functional import addbmm, index, lstm_cell, scatter_list, transpose_quant_batch_matmul

__all__ = [
    "AclError",
    "DType",
    "Operator",
    "Tensor",
    "TensorLike",
    "Verdict",
    "addbmm",
    "index",
    "lstm_cell",
    "ops",
    "refusal",
    "scatter_list",
    "settings",
    "toolkit_path",
    "transpose_quant_batch_matmul",
    "verdict",
]

__version__: str


def __getattr__(name: str) -> str:
    if name == "__version__":  # The library knows it, and is loaded only when it is needed.
        return bytes.decode(api().foothillGetVersion())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
