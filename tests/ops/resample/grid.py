import torch

from harness import F32, Out, T, call, data, gradient, record

EITHER, THREE = (False, True), (0, 1, 2)
LINEAR, NEAREST, CUBIC = ZEROS, BORDER, REFLECTION = THREE


def coordinates(shape):
    """Odd multiples of 1/64, which even BF16 holds: FP32 then finds the same pixels as FP64."""
    return (2 * torch.randint(-64, 64, shape) + 1) / 64


def grid(*shape):
    return T(*shape, values=coordinates)


def sample(input, grid, interpolationMode, paddingMode, alignCorners):
    return torch.grid_sampler(input, grid, interpolationMode, paddingMode, alignCorners)


def largest(x):
    return float(x.abs().max()) if x.numel() else 0


def size_of_terms(gradOutput, input):
    """A term of a gradient has a weight of about 1, or a slope of up to half an axis."""
    by_grid = input.shape[1] * max(input.shape[2:]) / 2 * largest(input)
    return largest(gradOutput), largest(gradOutput) * by_grid


FORWARD = {"reference": sample, "scale": lambda input: largest(input)}
BACKWARD = {"reference": gradient(sample, of="input grid"), "scale": size_of_terms}
BOTH = [True, True]

record(
    "GridSampler2D",
    samples=[
        lambda m: call(T(m, 3, 12, 14), grid(m, 9, 16, 2), LINEAR, ZEROS, False),
        [
            call(T(2, 19, 5, 7), grid(2, 3, 11, 2), mode, padding, corners).on(F32)
            for mode in THREE
            for padding in THREE
            for corners in EITHER
        ],
        lambda padding=THREE: call(T(1, 2, 1, 1), grid(1, 2, 3, 2), CUBIC, padding, True).on(F32),
        call(data([[[[1, 2]]]]), data([[[[1e30, 0], [torch.nan, 0]]]]), LINEAR, BORDER, True)
        .on(F32)
        .gives([[[[2, 1]]]]),
        call(T(1, 1, 2, 2), T(1, 2, 2, 3), 0, 0, True, out=Out(1, 1, 2, 2)).rejected(
            "[1, 2, 2, 2]"
        ),
    ],
    **FORWARD,
)
record(
    "GridSampler3D",
    samples=[
        lambda m: call(T(m, 3, 4, 5, 6), grid(m, 3, 4, 5, 3), LINEAR, ZEROS, False),
        lambda mode=(LINEAR, NEAREST), padding=(BORDER, REFLECTION): call(
            T(1, 2, 3, 5, 7), grid(1, 2, 3, 4, 3), mode, padding, True
        ).on(F32),
    ],
    **FORWARD,
)
record(
    "GridSampler2DBackward",
    samples=[
        lambda m: call(Out(), T(m, 3, 12, 14), grid(m, 9, 16, 2), LINEAR, ZEROS, False, BOTH),
        [
            call(Out(), T(1, 2, 5, 7), grid(1, 3, 7, 2), mode, padding, corners, BOTH).on(F32)
            for mode in THREE
            for padding in THREE
            for corners in EITHER
        ],
        call(Out(), T(2, 83, 5, 7), grid(2, 3, 7, 2), LINEAR, ZEROS, False, BOTH).on(F32),
    ],
    **BACKWARD,
)
record(
    "GridSampler3DBackward",
    samples=[
        lambda m: call(Out(), T(m, 3, 4, 5, 6), grid(m, 3, 4, 5, 3), LINEAR, ZEROS, False, BOTH),
        call(Out(), T(1, 2, 3, 5, 7), grid(1, 2, 3, 4, 3), LINEAR, REFLECTION, True, BOTH).on(F32),
    ],
    **BACKWARD,
)
record(
    "AffineGrid",
    reference=lambda theta, size, alignCorners: torch.affine_grid_generator(
        theta, size, alignCorners
    ),
    scale=lambda theta: largest(theta),
    nonzero="m",
    samples=[
        lambda m: call(T(m, 2, 3), [m, 3, 20, 37], False),
        lambda corners=EITHER: call(T(2, 3, 4), [2, 1, 3, 1, 5], corners).on(F32),
        call(T(1, 2, 3), [1, 1, 2], False, out=Out(1, 1, 2, 2)).rejected("the length of size is 3"),
    ],
    big=call(T(200, 2, 3), [200, 3, 20, 37], False),
)
