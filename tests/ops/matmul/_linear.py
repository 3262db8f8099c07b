"""The formula that the quantised and grouped products share, and their kinds of argument."""

import torch
from torch.nn import functional

from harness import E8M0, F32, I8, I32, I64, T, data

ACTIVATIONS = {
    0: lambda x: x,
    1: torch.relu,
    2: lambda x: functional.gelu(x, approximate="tanh"),
    3: functional.gelu,
    4: lambda x: x * torch.sigmoid(1.702 * x),
    5: functional.silu,
}


def codes(*shape, **options):
    return T(*shape, dtype=I8, values=(-128, 128), **options)


def words(*shape, **options):
    """Eight INT4s in each."""
    return T(*shape, dtype=I32, values=(-(2**31), 2**31), **options)


def sums(*shape):
    return T(*shape, dtype=I32, values=(-9999, 9999))


def scales(*shape, dtype=F32):
    return T(*shape, dtype=dtype, values=(2.0**-13, 2.0**-11))


def packed(*shape, offset=0):
    """Powers of two, so that FP32 rounds an INT8 result as float64 does."""

    def values(shape):
        bits = (2.0 ** torch.randint(-11, -8, shape)).view(I32).long()
        return bits | (offset & 0x1FF) << 37 | 1 << 46

    return T(*shape, dtype=I64, values=values)


def counts(*values):
    return data(list(values), I64)


def nibbles(x, axis=-1):
    each = (x.movedim(axis, -1).unsqueeze(-1) >> torch.arange(0, 32, 4) & 15 ^ 8) - 8
    return each.flatten(-2).movedim(-1, axis)


def unpacked(scale):
    """A scale's factors, and the offsets that are packed with them."""
    if scale is None or scale.is_floating_point():
        return scale, None
    return scale.to(I32).view(F32).double(), (scale << 18 >> 55).double()


def saturated(x):
    return x.round().clamp(-128, 127).long()


def linear(x, w, dtypes, bias=None, scale=None, offset=None, rows=None, shift=None, size=False):
    """`dtypes` are those of x, w and the result. With `size`, the sum of the terms' magnitudes.

    A floating x by an integer w scales the weight, which `shift` is first added to.
    """
    x_dtype, w_dtype, out_dtype = (each[0] if isinstance(each, list) else each for each in dtypes)
    signed = torch.abs if size else lambda each: each
    scale, inside = unpacked(scale)
    if x_dtype == I32:
        x, shift, offset = nibbles(x), None if offset is None else -offset, None
    elif inside is not None and out_dtype == I8:
        offset = inside
    if w_dtype == I32:
        w = nibbles(w, -1 if w.shape[-2] == x.shape[-1] else -2)
        x = x - 8 * (x_dtype == I8)
    if out_dtype == I32:
        return x @ w + (0 if bias is None else bias)

    def per_term(values):
        values = torch.atleast_2d(values)
        return values.repeat_interleave(w.shape[-2] // len(values), 0)

    w = w.double() if shift is None else w + per_term(shift)
    result = signed(x.double()) @ signed(w if scale is None else w * per_term(scale))
    late = 0 if offset is None else signed(offset)
    if bias is not None and not bias.is_floating_point():
        result = result + signed(bias * (1 if scale is None else scale))
    elif bias is not None and w_dtype == I32:
        result = result + signed(bias)
    elif bias is not None:
        late = late + signed(bias)
    return result * (1 if rows is None else signed(rows.reshape(-1, 1))) + late


def int_product(x, w, rows, scale):
    """As a peer: PyTorch's own INT8 product."""
    return (torch._int_mm(x, w) * scale).mul_(rows[:, None])


def int_products(x, w, rows, scale, sizes):
    groups = x.split(sizes.tolist()), w, rows.split(sizes.tolist()), scale
    return torch.cat([int_product(*group) for group in zip(*groups, strict=True)])


def spans(group_list, list_type):
    """Each group's number and rows."""
    if list_type == 2:
        numbers, sizes = group_list.T.tolist()
    else:
        values = torch.as_tensor(group_list)
        sizes = (values if list_type else values.diff(prepend=values.new_zeros(1))).tolist()
        numbers = range(len(sizes))
    start = 0
    for number, size in zip(numbers, sizes, strict=True):
        yield number, slice(start, start + size)
        start += size


def by_groups(x, w, groups, dtypes, rows=None, size=False, **per_group):
    """Rows in no group are zeros."""

    def part(number, span):
        own = {
            name: each[number] for name, each in per_group.items() if each is not None and len(each)
        }
        own_rows = None if rows is None else rows[span]
        return linear(x[span], w[number], dtypes, rows=own_rows, size=size, **own)

    result = torch.cat([part(*group) for group in groups])
    return functional.pad(result, (0, 0, 0, len(x) - len(result)))


def exponents(*shape):
    return T(*shape, dtype=E8M0, values=lambda shape: 2.0 ** torch.randint(-9, -5, shape))


def unscaled(numbers, scales, axis):
    """An MX tensor's values. `axis` is negative."""
    if scales.dim() > numbers.dim():
        scales = scales.movedim(-1, axis).flatten(axis - 1, axis)
    return numbers * scales.repeat_interleave(32, axis).narrow(axis, 0, numbers.shape[axis])
