from harness import BOOL, T, call, gradient, record
from ops.elementwise._samples import WORKING_FLOATS

OPTIONS = {"dtypes": WORKING_FLOATS, "ulps": 16}


def scaled_masked_softmax(x, mask, scale):
    return (x * scale).masked_fill(mask, -10000).softmax(-1)


record(
    "ScaledMaskedSoftmax",
    reference=scaled_masked_softmax,
    samples=[
        lambda m, n: call(T(2, m, n), T(m, n, dtype=BOOL), 0.5),
        call(T(2, 3), T(2, 3, dtype=BOOL), 1, True).rejected("fixedTriuMask"),
    ],
    **OPTIONS,
)

record(
    "ScaledMaskedSoftmaxBackward",
    reference=gradient(scaled_masked_softmax, saved="y"),
    scale=1,
    samples=[lambda m, n: call(x=T(2, m, n), mask=T(m, n, dtype=BOOL), scale=0.5)],
    **OPTIONS,
)

record(
    "MaskedSoftmaxWithRelPosBias",
    reference=lambda x, attenMask, relativePosBias, scaleValue: (
        x * scaleValue + (0 if attenMask is None else attenMask) + relativePosBias
    ).softmax(-1),
    samples=[
        lambda m, n: call(T(1, 2, 2, m, n), T(1, 2, 1, m, n), T(1, 1, 2, m, n), 0.5),
        call(T(2, 3, 4, 5), None, T(1, 3, 4, 5), 1),
        call(T(3, 3, 4, 5), T(3, 4, 5), T(1, 3, 4, 5), 1).rejected("attenMask"),
    ],
    **OPTIONS,
)
