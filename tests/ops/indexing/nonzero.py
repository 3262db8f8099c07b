import torch

from harness import BOOL, F32, I64, SPECIAL, U8, Out, T, call, data, opinfo, record


def sparse(shape):
    return torch.randint(1, 9, shape) * (torch.rand(shape) < 0.4)


record(
    "Nonzero",
    reference=lambda self: self.nonzero(),
    largest=lambda self: (self.numel(), self.dim()),
    out_dtype=I64,
    samples=[
        lambda m, n: call(T(m, n, values=sparse)),
        lambda a, b, c: call(T(a, b, 2, c, values=sparse)).on(F32, BOOL),
        lambda n: call(T(n, values=SPECIAL)),
        lambda value=(0, 3): call(data(value)),
        call(data([0.0, -0.0, 2.0, float("nan")])).on(F32).gives([[2], [3]]),
        call(T(2, 3), out=Out(6, 3)).rejected("shape"),
        call(data([1, 2, 3]), out=Out(2, 1)).on(F32).faults("room for 2"),
    ],
)

record(
    "MaskedSelect",
    reference=lambda self, mask: self.masked_select(mask != 0),
    largest=lambda self, mask: (torch.broadcast_tensors(self, mask)[0].numel(),),
    samples=[
        lambda m, n: call(T(m, n), T(m, n, dtype=BOOL)),
        lambda m, n: call(T(m, 1), T(n, dtype=U8, values=sparse)),
        lambda chosen=(False, True): call(T(()), data(chosen, BOOL)),
        opinfo("masked_select"),
        call(T(2, 3), T(4, dtype=BOOL), out=Out(24)).rejected("broadcast"),
        call(T(3), data([1, 1, 1], BOOL), out=Out(2)).on(F32).faults("room for 2"),
    ],
)

record(
    "NonzeroV2",
    dtypes=(F32, BOOL),
    reference=lambda self: self.nonzero().T,
    largest=lambda self: (self.dim(), self.numel()),
    out_dtype=I64,
    samples=[
        lambda m, n: call(T(m, n, values=sparse), out=Out(order=(0, 1))),
        call(T(3, 4, 5, values=sparse), out=Out(order=(0, 1))),
        lambda value=(0, 3): call(data(value)),
        call(T(2, 3), out=Out(order=(1, 0))).rejected("expected a dense"),
    ],
)
