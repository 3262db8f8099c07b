import torch

from harness import ABS, BOOL, C64, C128, F32, F64, FLOATS, I32, SPECIAL, Out, T, call, data, record

record(
    "Heaviside",
    reference=lambda input, values: torch.heaviside(input, values).where(input == input, input),
    samples=[
        lambda m, n: call(T(m, n), T(n)),
        lambda n: call(T(n, values=SPECIAL), T(n)),
        call(data([-2, 0, 3]), data([7, 7, 7])).on(F32, I32).gives([0, 7, 1]),
    ],
    peer=lambda input, values: torch.heaviside(input, values),
)
record(
    "IsInf",
    reference=lambda self: self.isinf(),
    out_dtype=BOOL,
    samples=[lambda m, n: call(T(m, n, values=SPECIAL))],
)
record(
    "Real",
    reference=lambda self: self.real.clone(),
    dtypes=(C64, C128, F32),
    out_dtype=lambda dtype: dtype.to_real(),
    samples=[lambda m, n: call(T(m, n)), call(T(3), out=Out(4)).rejected("out")],
)
record(
    "Flatten",
    reference=lambda self, axis: self.clone().reshape(
        self.shape[:axis].numel(), self.shape[axis:].numel()
    ),
    samples=[
        lambda m, n, axis=(1, 0, 3, -1): call(T(m, 3, n), axis),
        call(T(()), 0),
        call(T(2, 3), 3, out=Out(6, 1)).rejected("axis"),
        call(T(2, 3), 1, out=Out(3, 2)).rejected("out"),
    ],
)


def refused(a, b, equation, text):
    return call([a, b], equation, output=Out(2)).rejected(text)


record(
    "Einsum",
    reference=lambda tensors, equation: torch.einsum(equation, *tensors),
    dtypes=(*FLOATS, F64),
    scale=ABS,
    big=call([T(300), T(400)], "a,b->ab"),
    timed=call([T(2048), T(2048)], "a,b->ab"),
    samples=[
        lambda m, n: call([T(m), T(n)], "a,b->ab"),
        call([T(3), T(4)], "a,b->ba").on(I32),
        lambda n: call([T(2, 3, 1, n), T(2, 3, 4, 5, n)], "abcd,abced->abce"),
        lambda n: call([T(n, n), T(n)], "ii, i -> "),
        refused(T(2), T(2), "a,a", "equation"),
        refused(T(2), T(2), "a,a->b", "equation"),
        refused(T(2), T(2), "...,a->a", "equation"),
        refused(T(2), T(3), "a,a->a", "tensors[1]"),
        refused(T(2), T(2), "ab,a->a", "tensors[0]"),
        refused(T(2, 3), T(3), "ab,b->a", "integers").on(I32),
    ],
)
