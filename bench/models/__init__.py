"""Whole models through torch_npu, beside PyTorch's CPU back end: `make bench-torch`."""
