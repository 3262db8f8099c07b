"""Whole models through torch_npu, beside PyTorch's CPU back end: `make bench-torch`."""

import sys
import warnings


def prepare_process(device: str) -> None:
    """Runs before torch loads. torch_npu patches torch.compile, so the peer never loads it."""
    warnings.simplefilter("ignore")
    if device == "cpu":
        sys.modules["torch_npu"] = None  # type: ignore[assignment]
    else:
        import torch_npu  # noqa: F401
