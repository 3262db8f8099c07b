import torch

from harness import F16, F32, FLOATS, I32, I64, Out, T, call, data, gradient, record
from ops.attention._reference import rope

MODES = (1, 0, 2, 3)


def tables(*shape):
    return T(*shape), T(*shape)


record(
    "RotaryPositionEmbedding",
    alias="x",
    reference=rope,
    scale=lambda x, cos, sin, mode: rope(x, cos, 0, mode).abs() + rope(x, 0, sin, mode).abs(),
    samples=[
        lambda s, h, d, mode=(1, 0): call(T(1, s, h, 2 * d), *tables(1, s, 1, 2 * d), mode),
        lambda s, d, mode=MODES: call(T(s, 4 * d), *tables(s, 4 * d), mode),
        lambda s, mode=(0, 1): call(T(s, 2), T(s, 2), T(1), mode),
        lambda d, mode=(0, 1): call(T(3, 2 * d), T(2 * d, dtype=F32), T(2 * d), mode).on(F16),
        call(data([1, 2, 3, 4]), data([1] * 4), data([10] * 4), 0).gives([-29, -38, 13, 24]),
        call(data([1, 2, 3, 4]), data([1] * 4), data([10] * 4), 1).gives([-19, 12, -37, 34]),
        call(data([1, 2, 3, 4]), data([1] * 4), data([10] * 4), 3).gives([-19, -37, 12, 34]),
        call(T(2, 3), T(3), T(3), 0).rejected("even"),
        call(T(2, 6), T(6), T(6), 2).rejected("multiple of 4"),
        call(T(2, 4), T(4), T(4), 4).rejected("mode"),
        call(T(2, 4), T(2), T(4), 0).rejected("cos"),
        call(T(2, 4), T(4), T(4), 0, out=Out(4, 2)).rejected("out"),
    ],
)
record(
    "RotaryPositionEmbeddingV2",
    reference=lambda x, cos, sin, mode, rotate: (
        rope(x, cos, sin, mode) if rotate is None else x * cos + x @ rotate * sin
    ),
    scale=8,
    samples=[
        lambda s, h, mode=(0, 1): call(T(1, s, h, 64), *tables(1, s, 1, 64), mode),
        call(T(2, 3, 6), *tables(3, 6), 0, T(6, 6)),
        call(T(6), *tables(6), 0, T(6, 6)),
        call(T(2, 6), *tables(6), 0, T(6, 4)).rejected("rotate"),
    ],
)
record(
    "InterleaveRope",
    reference=lambda x, cos, sin: rope(x, cos, sin, 3),
    scale=4,
    samples=[lambda s, h: call(T(2, h, s, 64), *tables(2, 1, s, 64))],
)
record(
    "RotaryPositionEmbeddingGrad",
    reference=gradient(rope, of="x cos sin"),
    ulps=8,
    scale=lambda dy, cos: (4, *[4 * (dy.numel() / max(cos.numel(), 1)) ** 0.5] * 2),
    samples=[
        lambda s, h, mode=MODES: call(
            x=T(2, s, h, 16), cos=T(1, s, 1, 16), sin=T(1, s, 1, 16), mode=mode
        ),
        call(x=T(3, 4), cos=T(3, 4), sin=T(4), mode=0),
        call(data([1, 2]), data([3, 4]), data([10, 20]), None, 0).judged(
            reference=lambda: (torch.tensor([43.0, -2]).double(), *torch.zeros(2, 2).double()),
            scale=None,
        ),
    ],
)


def in_place(queryRef, keyRef, cos, sin, rotaryMode="half"):
    mode, size = ("half", "interleave", "quarter").index(rotaryMode), cos.shape[-1]
    return tuple(
        torch.cat((rope(x[..., :size], cos, sin, mode), x[..., size:]), -1)
        for x in (queryRef, keyRef)
    )


def query_and_key(**mode):
    return [
        lambda s, h: call(T(2, s, 2 * h, 32), T(2, s, h, 32), *tables(2, s, 1, 32), 1, **mode),
        call(T(5, 4, 12), T(5, 2, 12), *tables(5, 1, 8), 4, **mode),
        call(T(5, 4, 12), T(5, 2, 12), *tables(5, 1, 8), 1, **mode).rejected("rank"),
    ]


record("ApplyRotaryPosEmb", reference=in_place, scale=4, samples=query_and_key())
record(
    "ApplyRotaryPosEmbV2",
    reference=in_place,
    scale=4,
    samples=[
        query_and_key(rotaryMode="half"),
        lambda mode=("interleave", "quarter"): query_and_key(rotaryMode=mode)[1],
        query_and_key(rotaryMode="third")[1].rejected("rotaryMode"),
    ],
)


def from_cache(
    positions, queryIn, keyIn, cosSinCache, mropeSection, headSize, isNeoxStyle, cacheMode=0
):
    rows = cosSinCache[positions].unflatten(-1, (2, -1))
    if positions.ndim == 2:
        angle, sections = torch.arange(rows.shape[-1]), torch.tensor(mropeSection)
        row = torch.arange(len(sections)).repeat_interleave(sections)
        if cacheMode:
            row = torch.where(angle < 3 * sections[angle % 3], angle % 3, 0)
        rows = rows[row, :, :, angle].permute(1, 2, 0)
    rows = rows.repeat(1, 1, 2) if isNeoxStyle else rows.repeat_interleave(2, -1)
    heads = (x.unflatten(1, (x.shape[1] // headSize, headSize)) for x in (queryIn, keyIn))
    mode = "half" if isNeoxStyle else "interleave"
    return tuple(x.flatten(1) for x in in_place(*heads, rows[:, :1], rows[:, 1:], mode))


def cached(*places, sections=None, head=16, dtype=I64, limit=9, **options):
    positions, tokens = T(*places, dtype=dtype, values=(0, limit)), places[-1]
    tensors = T(tokens, 4 * head), T(tokens, 2 * head), T(9, 16)
    outs = {"queryOut": Out(tokens, 4 * head), "keyOut": Out(tokens, 2 * head)}
    return call(positions, *tensors, sections, head, **outs | {"isNeoxStyle": True} | options)


BY_POSITION = [
    lambda t, neox=(True, False): cached(t, sections=[0, 0, 0], isNeoxStyle=neox),
    cached(3, 5, sections=[2, 3, 3], head=20, dtype=I32),
    cached(5),
    cached(3, 5, sections=[2, 3, 2]).rejected("mropeSection"),
    cached(5, head=8).rejected("cosSinCache"),
    cached(50, limit=99).faults("positions"),
]
record("RopeWithSinCosCache", dtypes=FLOATS, reference=from_cache, scale=4, samples=BY_POSITION)
record(
    "RopeWithSinCosCacheV2",
    dtypes=FLOATS,
    reference=from_cache,
    scale=4,
    samples=[*BY_POSITION[:3], cached(3, 5, sections=[4, 2, 2], cacheMode=1)],
)
