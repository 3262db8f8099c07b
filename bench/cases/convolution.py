"""Convolution and its gradients, on the layers of ResNet-50, MobileNetV2 and others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch

from ..case import DTYPE_LABELS, Case, Route, Workload, random

FP32, BF16 = torch.float32, torch.bfloat16
USE_HF32 = 3  # the cubeMathType that torch_npu gives a convolution unless told otherwise
PASSES = {"input": [True, False, False], "weight": [False, True, False]}


@dataclass(frozen=True)
class Layer:
    """Square, and padded to keep its size but for the stride."""

    channels: int
    filters: int
    size: int
    kernel: int
    stride: int = 1
    groups: int = 1

    def __str__(self) -> str:
        kind = " depthwise" if self.groups > 1 else f">{self.filters}"
        return f"{self.channels}{kind} at {self.size}, {self.kernel}x{self.kernel}/{self.stride}"


def depthwise(channels: int, size: int, kernel: int = 3, stride: int = 1) -> Layer:
    return Layer(channels, channels, size, kernel, stride, channels)


def resnet50() -> Iterator[Layer]:
    yield Layer(3, 64, 224, 7, 2)
    yield Layer(64, 64, 56, 1)
    for width, size in ((64, 56), (128, 28), (256, 14), (512, 7)):
        if width > 64:
            yield Layer(2 * width, width, 2 * size, 1)
            yield Layer(width, width, 2 * size, 3, 2)
            yield Layer(2 * width, 4 * width, 2 * size, 1, 2)
        yield Layer(width, width, size, 3)
        yield Layer(width, 4 * width, size, 1)
        yield Layer(4 * width, width, size, 1)


def mobilenet_v2() -> Iterator[Layer]:
    yield from (Layer(3, 32, 224, 3, 2), depthwise(32, 112), Layer(32, 16, 112, 1))
    channels, size = 16, 112
    for width, stride in ((24, 2), (32, 2), (64, 2), (96, 1), (160, 2), (320, 1)):
        yield Layer(channels, 6 * channels, size, 1)
        yield depthwise(6 * channels, size, 3, stride)
        size //= stride
        yield Layer(6 * channels, width, size, 1)
        if width < 320:
            yield depthwise(6 * width, size)
            yield Layer(6 * width, width, size, 1)
        channels = width
    yield Layer(320, 1280, 7, 1)


LARGE_KERNELS = [depthwise(96, 56, 7), depthwise(384, 14, 7), depthwise(128, 28, 31)]
TYPICAL = [
    Layer(3, 64, 224, 7, 2),
    Layer(64, 64, 56, 3),
    Layer(128, 128, 56, 3, 2),
    Layer(256, 1024, 14, 1),
    Layer(512, 512, 7, 3),
    depthwise(144, 56),
    depthwise(960, 7),
    depthwise(96, 56, 7),
]


def workload(
    layer: Layer, batch: int, dtype: torch.dtype, channels_last: bool, of: str
) -> Workload:
    """`of` names a gradient, or is empty."""
    layout = torch.channels_last if channels_last else torch.contiguous_format

    def tensor(*shape: int) -> torch.Tensor:
        return random(*shape, dtype=dtype).contiguous(memory_format=layout)

    size = (layer.size - 1) // layer.stride + 1
    x = tensor(batch, layer.channels, layer.size, layer.size)
    weight = tensor(layer.filters, layer.channels // layer.groups, layer.kernel, layer.kernel)
    y = tensor(batch, layer.filters, size, size)
    settings = [layer.stride] * 2, [layer.kernel // 2] * 2, [1, 1], False, [0, 0], layer.groups
    work, limit = 2 * y.numel() * weight[0].numel(), "bf16" if dtype == BF16 else "fp32"
    if not of:
        peers: dict[str, Route] = {"PyTorch": lambda: torch.convolution(x, weight, None, *settings)}
        return Workload((x, weight, None, *settings, y, USE_HF32), peers, work, limit)
    inputs = (y, x, weight, None, *settings, PASSES[of])
    outputs = (x.clone(), None, None) if of == "input" else (None, weight.clone(), None)
    peers = {"PyTorch": lambda: torch.ops.aten.convolution_backward(*inputs)}
    return Workload((*inputs, USE_HF32, *outputs), peers, work, limit)


def passes(
    layer: Layer, batch: int, dtype: torch.dtype = FP32, channels_last: bool = False
) -> Iterator[Case]:
    """One image is inference, so has no gradients."""
    label = f"{DTYPE_LABELS[dtype]} {batch} x {layer}" + ", channels last" * channels_last
    share = 0.75 if (layer.kernel, layer.groups, layer.stride, dtype) == (3, 1, 1, FP32) else 0
    prepare = partial(workload, layer, batch, dtype, channels_last)
    yield Case("Convolution", label, partial(prepare, ""), 1, share)
    for of in PASSES if batch > 1 else ():
        # Nothing asks for the gradient of a picture.
        if layer.channels > 3 or of == "weight":
            yield Case("ConvolutionBackward", f"{label}, for {of}", partial(prepare, of), 1, share)


def cases() -> Iterator[Case]:
    for layer in TYPICAL:
        yield from passes(layer, 8)
    yield from passes(Layer(128, 128, 28, 3), 8, BF16)
    for layer in (Layer(128, 128, 28, 3), depthwise(144, 56)):
        yield from passes(layer, 1, channels_last=True)


def sweep() -> Iterator[Case]:
    for layer in dict.fromkeys((*resnet50(), *mobilenet_v2(), *LARGE_KERNELS)):
        yield from passes(layer, 1)
        yield from passes(layer, 8)
    for layer in TYPICAL:
        yield from passes(layer, 8, BF16)
        yield from passes(layer, 8, channels_last=True)
