"""Philox4x32-10 from its paper, in NumPy, and the layout of src/prim/random.h."""

from functools import wraps

import numpy as np
import torch

_LOW = np.uint64(0xFFFFFFFF)


def philox(counter, key):
    c0, c1, c2, c3 = (np.asarray(word, dtype=np.uint64) for word in counter)
    k0, k1 = key
    for _ in range(10):
        p0, p1 = c0 * np.uint64(0xD2511F53), c2 * np.uint64(0xCD9E8D57)
        c0, c1, c2, c3 = p1 >> 32 ^ c1 ^ k0, p1 & _LOW, p0 >> 32 ^ c3 ^ k1, p0 & _LOW
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return c0, c1, c2, c3


def words(seed, offset, draw, count):
    seed, offset = int(seed) % 2**64, int(offset) % 2**64
    block = np.arange(-(-count // 4), dtype=np.uint64)
    counter = (block, block * 0 + (draw << 20), offset % 2**32, offset >> 32)
    stacked = np.stack(philox(counter, (seed % 2**32, seed >> 32)), axis=1)
    return torch.from_numpy(stacked.reshape(-1)[:count].astype(np.int64))


def uniform(seed, offset, like, dtype, draw=0):
    high, low = (words(seed, offset, 2 * draw + i, like.numel()).view(like.shape) for i in (0, 1))
    if dtype != torch.float64:
        return (high & 0xFFFFFF).double() / 2**24
    return ((high & 0xFFFFFF) << 29 | low & 0x1FFFFFFF).double() / 2**53


def open_uniform(seed, offset, like, dtype, draw=0):
    if dtype == torch.float64:
        return uniform(seed, offset, like, dtype, draw).clamp(min=2**-54)
    word = words(seed, offset, 2 * draw, like.numel()).view(like.shape) & 0x7FFFFFFF
    return ((word.float() + 0.5) / 2**31).clamp(max=1 - 2**-24).double()


def longs(seed, offset, count):
    """As Python's integers, without a sign."""
    high, low = (words(seed, offset, draw, count).tolist() for draw in (0, 1))
    return [h << 32 | w for h, w in zip(high, low, strict=True)]


def by_parts(draw, like, dtype):
    """`draw(like, dtype)`, on the parts of a complex tensor."""
    if not dtype.is_complex:
        return draw(like, dtype)
    return torch.view_as_complex(draw(torch.empty(*like.shape, 2), dtype.to_real()))


def unchecked(peer):
    """PyTorch draws other numbers, so its results are timed but not compared."""

    @wraps(peer)
    def run(*args, **kwargs):
        peer(*args, **kwargs)

    return run
