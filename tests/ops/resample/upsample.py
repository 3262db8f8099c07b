import inspect

import torch

from harness import ABS, BF16, C64, F16, F32, F64, U8, Out, T, call, gradient, record

nn = torch._C._nn
SCALES = ("scalesD", "scalesH", "scalesW")
SHAPES = {1: (45,), 2: (9, 21), 3: (3, 5, 9)}
SIZES = {1: [101], 2: [20, 33], 3: [5, 4, 19]}


def by_position(resize):
    """PyTorch picks the neighbours, in FP32 whatever the dtype."""

    def pick(self, size, *scales):
        numbers = torch.arange(self.shape[2:].numel(), dtype=F32).reshape(1, 1, *self.shape[2:])
        return self.flatten(2)[:, :, resize(numbers, size, *scales)[0, 0].long()]

    return pick


def taking(resize, options):
    """The function, under the prototype's names."""
    names = ["self", "outputSize", *options]

    def named(*args, **kwargs):
        given = dict(zip(names, args, strict=False)) | kwargs
        return resize(*(given[n] or None if n in SCALES else given[n] for n in names))

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    named.__signature__ = inspect.Signature([inspect.Parameter(n, kind) for n in names])
    return named


def samples(axes, options, make):
    """`make` takes the image, the size and the options."""
    shape, size = SHAPES[axes], SIZES[axes]
    corners = [[False], [True]] if "alignCorners" in options else [[]]
    scales = sum(option in SCALES for option in options)
    plain = [*corners[0], *[0.0] * scales]
    last = T(1, 9, *shape, order=(0, *range(2, axes + 2), 1))
    found = [
        lambda m: make(T(m, 3, *shape), size, plain),
        make(last, size, [*corners[-1], *[0.0] * scales]).on(F32, BF16),
        make(T(1, 2, *shape), [1, 2, 7][-axes:], plain).on(F32),
    ]
    for factor in (1.7, 0.6) if scales else ():
        scaled = [int(factor * n) for n in shape]
        found.append(make(T(1, 2, *shape), scaled, [*corners[0], *[factor] * scales]).on(F32))
    return found


def forward(name, axes, resize, options, more=(), **judging):
    make = lambda x, size, rest: call(x, size, *rest)  # noqa: E731
    record(
        name,
        reference=taking(resize, options),
        samples=[*samples(axes, options, make), *more],
        **judging,
    )


def backward(name, axes, resize, options, **judging):
    make = lambda x, size, rest: call(Out(), size, list(x.shape), *rest, self=x)  # noqa: E731
    record(
        name,
        reference=gradient(taking(resize, options)),
        samples=samples(axes, options, make),
        **judging,
    )


MOVES = {"ulps": 0, "dtypes": (F32, F16, U8, F64, C64)}

for axes in (1, 2, 3):
    scales = SCALES[-axes:]
    nearest = getattr(nn, f"upsample_nearest{axes}d")
    exact = getattr(nn, f"_upsample_nearest_exact{axes}d")
    version = "V2" if axes < 3 else ""
    for name, resize in (
        (f"UpsampleNearest{axes}d", nearest),
        (f"UpsampleNearestExact{axes}d", exact),
    ):
        scaled = name + version if resize is nearest else name
        forward(scaled, axes, by_position(resize), scales, peer=taking(resize, scales), **MOVES)
        backward(f"{name}Backward", axes, by_position(resize), scales, scale=ABS)

forward(
    "UpsampleNearest1d",
    1,
    by_position(nn.upsample_nearest1d),
    (),
    peer=taking(nn.upsample_nearest1d, ()),
    **MOVES,
)
forward(
    "UpsampleNearest2d",
    2,
    by_position(nn.upsample_nearest2d),
    (),
    more=[
        lambda h, w, y, x: call(T(1, 2, h, w), [y, x]).on(F32),
        call(T(1, 1, 2, 2), [0, 2]).on(F32).rejected("outputSize[0] is 0"),
        call(T(1, 1, 2, 2), [2]).on(F32).rejected("the length of outputSize is 1"),
        call(T(1, 1, 0, 2), [2, 2]).on(F32).rejected("the height of self is 0"),
    ],
    nonzero="h w y x",
    peer=taking(nn.upsample_nearest2d, ()),
    **MOVES,
)


def largest(x):
    """The scale of a filter's error: its weights have either sign, and may be nearly 0."""
    return float(x.abs().max()) if x.numel() else 0


def ulps(dtypes):
    """In FP64 the reference is no more exact than we are: each rounds coordinates of up to 45."""
    return 45 if F64 in vars(dtypes).values() else 4


for name, gradients, axes, resize in (
    ("Linear1d", ["Backward"], 1, nn.upsample_linear1d),
    ("Bilinear2d", ["Backward", "BackwardV2"], 2, nn.upsample_bilinear2d),
    ("Trilinear3d", ["Backward"], 3, nn.upsample_trilinear3d),
    ("Bicubic2d", ["Backward"], 2, nn.upsample_bicubic2d),
    ("Bilinear2dAA", ["Backward"], 2, nn._upsample_bilinear2d_aa),
    ("Bicubic2dAA", ["Grad"], 2, nn._upsample_bicubic2d_aa),
):
    options = ("alignCorners", *SCALES[-axes:])
    forward(f"Upsample{name}", axes, resize, options, ulps=ulps, scale=lambda self: largest(self))
    for suffix in gradients:
        backward(
            f"Upsample{name}{suffix}",
            axes,
            resize,
            options,
            ulps=ulps,
            scale=lambda gradOutput: largest(gradOutput),
        )
