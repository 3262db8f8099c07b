import torch

from harness import BOOL, SPECIAL, T, call, opinfo, record

for name, function in {"Tril": torch.tril, "Triu": torch.triu}.items():
    record(
        name,
        inplace=True,
        alias="self",
        reference=lambda self, diagonal, f=function: f(self, max(-9999, min(diagonal, 9999))),
        values=SPECIAL,
        ulps=0,
        samples=[
            opinfo(name.lower()),
            lambda m, n, diagonal=(0, 1, -3): call(T(m, n), diagonal),
            lambda diagonal=(0, -150, 130): call(T(2, 270, 140), diagonal).on(BOOL),
            lambda b, m, n: call(T(b, m, n), 2),
            lambda diagonal=(2**63 - 1, -(2**63), 2**32): call(T(3, 4), diagonal),
        ],
    )
