import torch

from harness import BF16, E4M3, E8M0, F32, I8, I32, Out, T, call, record
from ops.quantize._formats import codes, largest, microscaled, per_token


def whole(*shape):
    """Their products are exact, so that a code can differ only at a tie."""
    return T(*shape, values=lambda shape: torch.randint(-9, 10, shape))


def rotate_quant(x, rotation, scaleAlg, dtypes):
    size = rotation.shape[-1]
    blocks = x.unflatten(-1, (x.shape[-1] // size, 1, size))
    rotated = (blocks @ rotation).flatten(-3)
    if dtypes.y == E4M3:
        return microscaled(rotated, 448, rounds_up=scaleAlg)
    return per_token(rotated, dtypes.y)


record(
    "RotateQuant",
    dtypes=(F32, BF16),
    reference=rotate_quant,
    out_dtype={"y": I8, "scale": F32},
    quantised=True,
    scale=(128, 0),
    samples=[
        lambda m, n: call(whole(m, 16 * n), whole(16, 16), None, -1, "rint"),
        call(
            whole(2, 3, 96),
            whole(3, 32, 32),
            None,
            2,
            "rint",
            1,
            y=Out(dtype=E4M3),
            scale=Out(dtype=E8M0),
        ),
        call(whole(2, 8), whole(4, 4), None, 0, "rint").rejected("axis"),
        call(T(2, 8), T(3, 3), None, -1, "rint", y=Out(2, 8), scale=Out(2)).rejected("divides 8"),
    ],
)


def flat_quant(x, kroneckerP1, kroneckerP2, clipRatio):
    product = kroneckerP1 @ x @ kroneckerP2
    scale = largest(product.flatten(1)) / (7 * clipRatio)
    divisor = scale.float()[:, None, None]
    return codes((product.float() / divisor).nan_to_num(0), I32), scale


for name in ("FlatQuant", "FlatQuantV2"):
    record(
        name,
        dtypes=(F32, BF16),
        reference=flat_quant,
        out_dtype={"out": I32, "quantScale": F32},
        samples=[
            lambda m: call(whole(m, 7, 16), whole(7, 7), whole(16, 16), 1),
            call(whole(3, 5, 8), whole(5, 5), whole(8, 8), 0.75),
            call(whole(3, 5, 8), whole(5, 5), whole(8, 8), 1.5).rejected("clipRatio"),
        ],
    )
