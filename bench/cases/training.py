"""Pooling, group norms, losses, scans and the AdamW step: large, narrow and channels-last."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch.nn import functional

from ..case import DTYPE_LABELS, Case, Compiled, Route, Workload, dims, random, size_in_bytes

F32, BF16 = torch.float32, torch.bfloat16
EPSILON, GROUPS = 1e-5, 32
Shape = tuple[int, ...]
aten = torch.ops.aten


def _images(shape: Shape, dtype: torch.dtype, last: bool) -> torch.Tensor:
    x = random(*shape, dtype=dtype)
    return x.contiguous(memory_format=torch.channels_last) if last else x


def _moving(arguments: tuple[object, ...], peer: Route, *moved: torch.Tensor) -> Workload:
    return Workload(arguments, {"PyTorch": peer}, size_in_bytes(*moved))


def _pooling(x: torch.Tensor, pool: Callable[..., torch.Tensor], *window: object) -> Workload:
    """PyTorch pools channels-last images so much faster that converting them can pay."""
    out = pool(x)
    peers: dict[str, Route] = {"PyTorch": partial(pool, x)}
    if x.is_contiguous():
        last = partial(x.contiguous, memory_format=torch.channels_last)
        peers["PyTorch, channels last"] = lambda: pool(last()).contiguous()
        peers["torch.compile"] = Compiled(pool, [x])
    return Workload((x, *window, out), peers, size_in_bytes(x, out))


def max_pool(shape: Shape, dtype: torch.dtype, last: bool = False) -> Workload:
    pool = partial(functional.max_pool2d, kernel_size=3, stride=2, padding=1)
    return _pooling(_images(shape, dtype, last), pool, [3, 3], [2, 2], 0, [1, 1], [1, 1], 0)


def average_pool(shape: Shape, dtype: torch.dtype, last: bool = False) -> Workload:
    pool = partial(functional.avg_pool2d, kernel_size=2, stride=2)
    return _pooling(_images(shape, dtype, last), pool, [2, 2], [2, 2], [0, 0], False, True, 0, 0)


def average_pool_backward(shape: Shape, dtype: torch.dtype, last: bool = False) -> Workload:
    x = _images(shape, dtype, last)
    grad, window = functional.avg_pool2d(x, 2, 2), ([2, 2], [2, 2], [0, 0], False, True)
    peer = partial(aten.avg_pool2d_backward, grad, x, *window, None)
    return _moving((grad, x, *window, 0, 0, peer()), peer, grad, x)


def group_norm(shape: Shape, dtype: torch.dtype, last: bool = False) -> Workload:
    x, (n, c, h, w) = _images(shape, dtype, last), shape
    given = (x, random(c, dtype=dtype), random(c, dtype=dtype), n, c, h * w, GROUPS, EPSILON)
    peer = partial(torch.native_group_norm, *given)
    return _moving((*given, *peer()), peer, x, x)


def group_norm_backward(shape: Shape, dtype: torch.dtype, last: bool = False) -> Workload:
    x, grad, (n, c, h, w) = _images(shape, dtype, last), _images(shape, dtype, last), shape
    weight, sizes = random(c, dtype=dtype), (n, c, h * w, GROUPS)
    _, mean, rstd = torch.native_group_norm(x, weight, weight, *sizes, EPSILON)
    given = (grad, x, mean, rstd, weight, *sizes, [True] * 3)
    peer = partial(aten.native_group_norm_backward, *given)
    return _moving((*given, *peer()), peer, grad, x, x)


def cumsum(shape: Shape, dtype: torch.dtype) -> Workload:
    x, out = random(*shape, dtype=dtype), random(*shape, dtype=dtype)
    return _moving((x, -1, dtype, out), partial(torch.cumsum, x, -1, out=out), x, out)


def log_softmax(shape: Shape, dtype: torch.dtype) -> Workload:
    x, out = random(*shape, dtype=dtype), random(*shape, dtype=dtype)
    return _moving((x, -1, out), partial(torch._log_softmax, x, -1, False, out=out), x, out)


def softmax_backward(shape: Shape, dtype: torch.dtype, logarithm: bool = False) -> Workload:
    grad, x, out = (random(*shape, dtype=dtype) for _ in range(3))
    result = x.log_softmax(-1) if logarithm else x.softmax(-1)
    function = torch._log_softmax_backward_data if logarithm else torch._softmax_backward_data
    peer = partial(function, grad, result, -1, dtype)
    return _moving((grad, result, -1, out), peer, grad, result, out)


def mse_loss(shape: Shape, dtype: torch.dtype) -> Workload:
    x, target = random(*shape, dtype=dtype), random(*shape, dtype=dtype)
    peer = partial(functional.mse_loss, x, target)
    return _moving((x, target, 1, peer()), peer, x, target)


def mse_loss_backward(shape: Shape, dtype: torch.dtype) -> Workload:
    given = (torch.ones((), dtype=dtype), *(random(*shape, dtype=dtype) for _ in range(2)), 1)
    peer = partial(aten.mse_loss_backward, *given)
    out = peer()
    return _moving((*given, out), peer, out, out, out)


def adam_w(shape: Shape, dtype: torch.dtype) -> Workload:
    var, m, grad = (random(*shape, dtype=dtype) for _ in range(3))
    v, step = random(*shape, dtype=dtype).abs() + 1, torch.tensor(10.0)
    options = {"lr": 1e-4, "beta1": 0.9, "beta2": 0.999, "weight_decay": 0.01, "eps": 1e-8}
    lists: tuple[list[torch.Tensor], ...] = ([var], [grad], [m], [v], [], [step + 1])

    def peer() -> None:
        aten._fused_adamw_(*lists, **options, amsgrad=False, maximize=False)

    arguments = (var, m, v, None, grad, step, *options.values(), False, False)
    return _moving(arguments, peer, var, m, v, grad, var, m, v)


def _case(
    operator: str, make: Callable[..., Workload], shape: Shape, dtype: torch.dtype, **options: bool
) -> Case:
    label = f"{DTYPE_LABELS[dtype]} {dims(*shape)}{' channels-last' * options.get('last', False)}"
    return Case(operator, label, partial(make, shape, dtype, **options))


ON_IMAGES: dict[str, Callable[..., Workload]] = {
    "MaxPool": max_pool,
    "AvgPool2d": average_pool,
    "AvgPool2dBackward": average_pool_backward,
    "GroupNorm": group_norm,
    "GroupNormBackward": group_norm_backward,
}
ON_ROWS: dict[str, Callable[..., Workload]] = {
    "LogSoftmax": log_softmax,
    "SoftmaxBackward": softmax_backward,
    "LogSoftmaxBackward": partial(softmax_backward, logarithm=True),
    "MseLoss": mse_loss,
    "MseLossBackward": mse_loss_backward,
}


def cases() -> Iterator[Case]:
    for operator, make in ON_IMAGES.items():
        yield from (_case(operator, make, (8, 64, 112, 112), F32, last=c) for c in (False, True))
    for operator, make in ON_ROWS.items():
        yield _case(operator, make, (2048, 4096), F32)
    for dtype in (F32, BF16):
        yield _case("ApplyAdamWV2", adam_w, (2048, 4096), dtype)


def sweep() -> Iterator[Case]:
    for operator, make in ON_IMAGES.items():
        yield _case(operator, make, (16, 256, 14, 14), BF16, last=True)
    for operator, make in {**ON_ROWS, "Cumsum": cumsum}.items():
        yield from (_case(operator, make, shape, F32) for shape in ((250_007, 2), (100_003, 5)))
