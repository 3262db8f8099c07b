import torch

from harness import BF16, E4M3, F16, F32, I8, I32, I64, Out, T, call, data, record
from ops.attention._reference import rope

MOVED = (F32, F16, I8)


def slots(count, room, dtype=I64, skipped=True):
    """All different, and with every fifth negative."""
    chosen = torch.randperm(room, generator=torch.Generator().manual_seed(0))[:count]
    chosen[2::5] = -1 if skipped else chosen[2::5]
    return data(chosen, dtype)


def stored(cache, places, rows, is_tiled=False):
    pages = (cache.transpose(1, 2) if is_tiled else cache).clone()
    kept, size = places >= 0, pages.shape[1]
    pages[places[kept] // size, places[kept] % size] = rows[kept].reshape(
        int(kept.sum()), *pages.shape[2:]
    )
    return pages.transpose(1, 2) if is_tiled else pages


def scattered(t, mode, heads=2, size=8, places=None, with_values=True):
    pages = t // 4 + 2
    shape = (pages, heads * size // 4, 4, 4) if mode == "PA_NZ" else (pages, 4, heads, size)
    given = {"key": T(t, heads, size), "keyCacheRef": T(shape), "cacheMode": mode}
    if with_values:
        given |= {"value": T(t, heads, size), "valueCacheRef": T(shape)}
    return call(**given, slotMapping=places or slots(t, 4 * pages, I32))


def scatters(**options):
    return [
        lambda t, h, mode=("Norm", "PA_NZ", None): scattered(t, mode, h, 64, **options),
        scattered(1, "Norm", places=data([8], I64), **options).faults("out of range"),
        scattered(1, "PA", **options).rejected("cacheMode"),
        scattered(2, "Norm", places=data([0], I64), **options).rejected("slotMapping"),
    ]


record(
    "ScatterPaKvCache",
    dtypes=MOVED,
    reference=lambda key, keyCacheRef, slotMapping, value, valueCacheRef, cacheMode: (
        stored(keyCacheRef, slotMapping, key, cacheMode == "PA_NZ"),
        stored(valueCacheRef, slotMapping, value, cacheMode == "PA_NZ"),
    ),
    samples=scatters(),
)
record(
    "ScatterPaCache",
    dtypes=MOVED,
    reference=lambda key, keyCacheRef, slotMapping, cacheMode: stored(
        keyCacheRef, slotMapping, key, cacheMode == "PA_NZ"
    ),
    samples=scatters(with_values=False),
)


def gathered(
    keyCache, valueCache, blockTables, seqLens, keyRef, valueRef, seqOffset, isSeqLensCumsum
):
    size, results = keyCache.shape[1], []
    lengths = seqLens.diff() if isSeqLensCumsum else seqLens
    skipped = [0] * len(lengths) if seqOffset is None else seqOffset // size
    for cache, out in ((keyCache, keyRef), (valueCache, valueRef)):
        tables = zip(blockTables, skipped, lengths, strict=True)
        rows = torch.cat([cache[pages[first:]].flatten(0, 1)[:n] for pages, first, n in tables])
        results.append(torch.cat((rows, out[len(rows) :]))[: len(out)])
    return tuple(results)


def gather(lengths, tokens, heads=2, limit=7, **options):
    table = T(3, max(lengths) // 4 + 3, dtype=I32, values=(0, limit))
    caches, outs = (
        (T(7, 4, heads, 8), T(7, 4, heads, 6)),
        (T(tokens, heads, 8), T(tokens, heads, 6)),
    )
    return call(*caches, table, data(lengths, I32), *outs, **{"cacheMode": "Norm"} | options)


record(
    "GatherPaKvCache",
    dtypes=MOVED,
    reference=gathered,
    samples=[
        lambda n, h: gather([n, 0, 5], n + 5, h),
        lambda tokens=(9, 20): gather(
            [0, 6, 6, 15], tokens, isSeqLensCumsum=True, seqOffset=data([5, 0, 8], I32)
        ),
        gather([9, 9, 9], 27, limit=99).faults("out of range"),
        gather([1, 2], 3).rejected("seqLens"),
    ],
)


def updated(data, indices, updates, axis):
    result = data.clone()
    for entry, place in enumerate(indices.tolist()):
        batch, start = place if indices.ndim == 2 else (entry, place)
        result[batch : batch + 1].narrow(axis, start, updates.shape[axis])[:] = updates[entry]
    return result


record(
    "InplaceScatterUpdate",
    dtypes=MOVED,
    reference=updated,
    samples=[
        lambda b, h, d, n=(1, 3): call(
            T(b, h, 7, d), T(b, dtype=I64, values=(0, 5)), T(b, h, n, d), -2
        ),
        call(T(3, 2, 9), data([[2, 4], [0, 1]], I32), T(2, 2, 5), 2),
        call(T(1, 4, 2), data([3], I32), T(1, 2, 2), 1).faults("out of range"),
        call(T(1, 4, 2), data([0], I32), T(1, 2, 2), 0).rejected("axis"),
        call(T(1, 4, 2), data([0], I32), T(1, 2, 3), 1).rejected("updates"),
    ],
)


def to_bytes(x):
    return x.round().clamp(-128, 127).long()


def quantised_update(selfRef, indices, updates, quantScales, quantZeroPoints, axis):
    scaled = updates / quantScales.flatten() + (0 if quantZeroPoints is None else quantZeroPoints)
    return updated(
        selfRef,
        indices,
        scaled.clamp(-448, 448) if selfRef.is_floating_point() else to_bytes(scaled),
        axis,
    )


def quantising(b, d, **options):
    # Powers of two keep the quotients exact, so that FP32 and the reference round alike.
    scales = T(1, 1, d, dtype=F32, values=lambda shape: 2.0 ** torch.randint(-9, 0, shape))
    tensors = T(b, 6, d), T(b, dtype=I32, values=(0, 5)), T(b, 2, d, dtype=BF16), scales
    return call(*tensors, **{"axis": -2, "quantAxis": -1, "reduction": 1} | options)


record(
    "InplaceQuantScatter",
    dtypes=(I8,),
    reference=quantised_update,
    samples=[
        lambda b, d: quantising(b, d),
        quantising(2, 5, quantZeroPoints=T(5, dtype=I32, values=(-9, 9))),
    ],
)
record(
    "InplaceQuantScatterV2",
    dtypes=(I8, E4M3),
    reference=quantised_update,
    samples=[
        lambda b, d: quantising(b, d, roundMode="rint"),
        quantising(1, 2, roundMode="hybrid").rejected("roundMode"),
    ],
)


def normalised(x, gamma, epsilon):
    return x * (x.square().mean(-1, keepdim=True) + epsilon).rsqrt() * gamma


def stored_latent(x, cache, scale, index, mode, dtype):
    x = x if scale is None else to_bytes(x * scale)
    if mode == "Norm":
        return stored(
            cache.transpose(1, 2),
            torch.where(
                index < 0, -1, index + cache.shape[2] * torch.arange(len(x))[:, None]
            ).flatten(),
            x.transpose(1, 2).flatten(0, 1),
        ).transpose(1, 2)
    size, token = cache.shape[1], torch.arange(x.shape[2])
    if "BLK" in mode:
        starts = index.view(len(x), -1)[:, token // size]
        index = torch.where(starts < 0, -1, starts // size * size + token % size).flatten()
    pages = cache.reshape(len(cache), -1, size, 32 // dtype.itemsize) if "NZ" in mode else cache
    return stored(pages, index, x.transpose(1, 2).flatten(0, 1), "NZ" in mode).reshape(cache.shape)


def latent(
    kv,
    gamma,
    cos,
    sin,
    index,
    kCacheRef,
    ckvCacheRef,
    kRopeScale,
    ckvScale,
    epsilon,
    cacheMode,
    isOutputKv,
    dtypes,
    v=None,
):
    size = cos.shape[-1]
    if v is None:
        key, v = rope(kv[..., -size:], cos, sin, 3), normalised(kv[..., :-size], gamma, epsilon)
    else:
        key = normalised(kv, gamma, epsilon)
        key = torch.cat((rope(key[..., :size], cos, sin, 3), key[..., size:]), -1)
    return (
        stored_latent(key, kCacheRef, kRopeScale, index, cacheMode, dtypes.kCacheRef),
        stored_latent(v, ckvCacheRef, ckvScale, index, cacheMode, dtypes.kCacheRef),
        *((key, v) if isOutputKv else (None, None)),
    )


def latents(s, mode, sizes=(32, 64), cache=None, with_values=False, **options):
    pages = 2 * (s // 4 + 1)
    index = slots(2 * s, 4 * pages)
    if mode == "Norm":
        index = data(slots(s, s + 1).values(()).expand(2, s), I64)
    elif "BLK" in mode:
        index = data(4 * slots(2 * -(-s // 4), pages).values(()), I64)
    leading = (2, 1, s + 1) if mode == "Norm" else (pages, 4, 1)
    caches = [T(*leading, size, dtype=cache, order=(0, 1, 2, 3)) for size in sizes]
    given = {"epsilon": 1e-5, "cacheMode": mode, "isOutputKv": mode != "PA"} | options
    if cache:
        given |= {
            name: T(size, dtype=F32, values=(9, 99))
            for name, size in zip(("kRopeScale", "ckvScale"), sizes, strict=True)
        }
    if with_values:
        inputs = T(2, 1, s, sizes[0]), T(sizes[0]), T(2, 1, s, 8), T(2, 1, s, 8)
        return call(*inputs, index, *caches, v=T(2, 1, s, sizes[1]), **given)
    inputs = T(2, 1, s, sum(sizes)), T(sizes[1]), T(2, 1, s, sizes[0]), T(2, 1, 1, sizes[0])
    return call(*inputs, index, *caches, **given)


record(
    "KvRmsNormRopeCache",
    reference=latent,
    scale=4,
    samples=[
        lambda s, mode=("PA", "Norm"): latents(s, mode),
        lambda mode=("PA_BNSD", "PA_NZ", "PA_BLK_BNSD", "PA_BLK_NZ"): latents(6, mode).on(F16),
        latents(3, "PA_NZ", cache=I8).on(BF16),
        latents(3, "PA_NZ", (2, 4), isOutputKv=False).rejected("tiled"),
        latents(3, "ND").rejected("cacheMode"),
    ],
)
record(
    "KvRmsNormRopeCacheV2",
    reference=latent,
    scale=4,
    samples=[lambda s: latents(s, "PA_BNSD", with_values=True), latents(3, "Norm").on(F16)],
)


def fused(
    qkv,
    qGamma,
    kGamma,
    cos,
    sin,
    index,
    kCache,
    vCache,
    kScale,
    vScale,
    kOffset,
    qkvSize,
    headNums,
    epsilon,
):
    q, k, v = qkv.view(len(qkv), *qkvSize[2:]).split(list(headNums), 1)
    q, k = (
        rope(normalised(x, gamma, epsilon), cos[:, None], sin[:, None], 0)
        for x, gamma in ((q, qGamma), (k, kGamma))
    )
    keys, values = (
        (k, v) if kScale is None else (to_bytes(k / kScale + kOffset), to_bytes(v / vScale))
    )
    caches = stored(kCache, index, keys, True), stored(vCache, index, values, True)
    return q.flatten(1), *caches, *(x.flatten(1) for x in (q, k, v))


def projections(s, cache=None, **options):
    given = {
        "index": slots(2 * s, 4 * (s + 1)),
        "kCache": T(s + 1, 4, 4, 8, dtype=cache),
        "vCache": T(s + 1, 4, 4, 8, dtype=cache),
        "qkvSize": [2, s, 8, 16],
        "headNums": [4, 2, 2],
        "epsilon": 1e-6,
        "cacheMode": "PA_NZ",
    }
    if cache:
        given |= {
            name: T(2, 16, dtype=F32, values=(0.01, 0.1))
            for name in ("kScale", "vScale", "kOffset")
        }
    return call(T(2 * s, 128), T(16), T(16), T(2 * s, 16), T(2 * s, 16), **given | options)


record(
    "QkvRmsNormRopeCache",
    reference=fused,
    scale=8,
    samples=[
        lambda s: projections(s),
        projections(2, I8, qOutBeforeQuant=None).on(F16),
        projections(2, headNums=[4, 2, 1], qOut=Out(4, 64)).rejected("headNums"),
    ],
)
