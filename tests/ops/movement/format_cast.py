from harness import F16, F32, I8, Out, T, call, record

record(
    "NpuFormatCast",
    reference=lambda srcTensor: srcTensor,
    ulps=0,
    dtypes=(F16, F32, I8),
    samples=[
        lambda m, n: call(T(m, n)),
        call(T(2, 3), dstTensor=Out(3, 2)).on(F32).rejected("expected [2, 3]"),
    ],
)
