from torch.nn import functional

from harness import ABS, BF16, C64, F16, F32, F64, U8, Out, T, call, data, gradient, record


def forward_samples(axes, mode):
    lead = [5] * (axes - 1)
    return [
        lambda c, m, n: (
            (c + 1, *[m + 2] * (axes > 1), *lead[1:], n + 3),
            [2, 1, 1, 1, 0, 1][: 2 * axes],
        ),
        ((2, 2, *lead, 5), [4, 4] * axes),
        ((2, *lead, 5), [-2, 3, 2, -1, -1, -1][: 2 * axes]),
        *[((1, *[1] * axes), [7, 2] * axes)] * (mode == "replicate"),
    ]


def backward_call(shape, padding):
    padded = list(shape)
    for i, amount in enumerate(padding):
        padded[-1 - i // 2] += amount
    return call(T(*padded), T(*shape), padding)


def add_records(name, axes, mode):
    sized, *fixed = forward_samples(axes, mode)

    def pad(self, padding):
        return functional.pad(self, padding, mode)

    def forward_call(shape, padding):
        return call(T(*shape), padding)

    record(
        name,
        reference=pad,
        ulps=0,
        dtypes=(F32, F16, U8, F64),
        samples=[
            lambda c, m, n: forward_call(*sized(c, m, n)),
            *(forward_call(*sample).on(F32) for sample in fixed),
            *SPECIAL_SAMPLES.get(name, []),
        ],
    )
    record(
        name + "Backward",
        reference=gradient(pad),
        dtypes=(F32, BF16),
        ulps=16,
        scale=ABS,
        samples=[
            lambda c, m, n: backward_call(*sized(c, m, n)),
            *(backward_call(*sample).on(F32, F64, C64) for sample in fixed),
        ],
    )


SPECIAL_SAMPLES = {
    "ReflectionPad1d": [
        call(data([[1, 2, 3]]), [2, 1]).on(F32).gives([[3, 2, 1, 2, 3, 2]]),
        call(T(2, 3), [3, 0], out=Out(2, 6)).on(F32).rejected("padding[0] is 3"),
        call(T(2, 3), [1], out=Out(2, 4)).on(F32).rejected("the length of padding is 1"),
    ],
    "ReplicationPad1d": [call(T(2, 0), [1, 1], out=Out(2, 2)).on(F32).rejected("size 0")],
}

for axes in (1, 2, 3):
    add_records(f"ReflectionPad{axes}d", axes, "reflect")
    add_records(f"ReplicationPad{axes}d", axes, "replicate")
