"""What the quantisers' references share. A code is left unrounded: see the option `quantised`."""

import torch
import torch.nn.functional as F

from harness import E4M3, E5M2, I8, I32, INT4, U8

RANGES = {
    INT4: (-8, 7),
    I32: (-8, 7),
    I8: (-128, 127),
    U8: (0, 255),
    E4M3: (-448, 448),
    E5M2: (-57344, 57344),
}


def packed(codes, bits):
    """Whole numbers from -8 to 7, the first in the lowest bits."""
    nibbles = (codes.long() & 15).unflatten(-1, (-1, bits // 4))
    return (nibbles << torch.arange(0, bits, 4)).sum(-1)


def codes(x, dtype):
    x = x.clamp(*RANGES[dtype])
    return packed(x.round(), 32) if dtype == I32 else x


def given(tensor, default):
    return default if tensor is None else tensor


def largest(x):
    return F.pad(x.abs(), (0, 1)).amax(-1)


def per_token(x, dtype):
    scale = largest(x) / RANGES[dtype][1]
    return codes((x / scale[..., None]).nan_to_num(0), dtype), scale


def by_group(table, index, x, has_sizes=False):
    """The entry of `table` for each row of `x`."""
    if table is None or index is None:
        return table
    ends = index.cumsum(0) if has_sizes else index
    rows = torch.arange(x.shape[:-1].numel()).reshape(x.shape[:-1])
    group = torch.searchsorted(ends, rows, right=True).clamp(max=len(ends) - 1)
    return table.reshape(len(ends), -1)[group]


def microscaled(x, highest, axis=-1, size=32, rounds_up=False):
    """The OCP specification's conversion, with the scales in pairs."""
    rows = x.movedim(axis, -1)
    length = rows.shape[-1]
    blocks = F.pad(rows, (0, -length % (2 * size)))
    blocks = blocks.unflatten(-1, (blocks.shape[-1] // size, size))
    headroom = torch.tensor(float(highest)).log2().floor()
    scales = (largest(blocks).log2().floor() - headroom).clamp(min=-127).exp2()
    if rounds_up:
        scales = (largest(blocks) / highest).log2().ceil().clamp(min=-127).exp2()
    y = (blocks / scales[..., None]).flatten(-2)[..., :length].clamp(-highest, highest)
    pairs = scales.unflatten(-1, (scales.shape[-1] // 2, 2))
    return y.movedim(-1, axis), pairs.movedim(-2, axis % x.dim())


def group_spans(ends, rows):
    """The rows after the last group count as part of it."""
    starts = [0, *ends[:-1].tolist()]
    return enumerate(zip(starts, [*starts[1:], rows], strict=True))


def microscaled_groups(x, highest, ends, rounds_up=False):
    """Along the last axis but one."""
    if ends is None:
        return microscaled(x, highest, -2, rounds_up=rounds_up)
    *front, rows, columns = x.shape
    y, scales = x.clone(), x.new_full((*front, rows // 64 + len(ends), columns, 2), 2.0**-127)
    for group, (start, end) in group_spans(ends, rows):
        part, pairs = microscaled(x[..., start:end, :], highest, -2, rounds_up=rounds_up)
        y[..., start:end, :] = part
        scales.narrow(-3, start // 64 + group, pairs.shape[-3]).copy_(pairs)
    return y, scales
