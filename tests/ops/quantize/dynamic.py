import torch
import torch.nn.functional as F

from harness import BF16, E4M3, F16, F32, I8, I32, Out, T, call, data, record
from ops.quantize._formats import RANGES, by_group, codes, given, group_spans, largest, per_token

OPTIONS = {
    "quantised": True,
    "dtypes": (F32, BF16),
    "out_dtype": {"y": I8, "scale": F32, "offset": F32},
}


def dynamic_quant(x, smoothScales, groupIndex, isSymmetrical, quantMode, dtypes):
    smooth = given(by_group(smoothScales, groupIndex, x), 1)
    x = (x.mT * smooth).mT if quantMode == "perchannel" else x * smooth
    if isSymmetrical and quantMode == "pertoken":
        return *per_token(x, dtypes.y), None
    dims = {"pertoken": -1, "perchannel": -2, "pertensor": ()}[quantMode]
    lowest, highest = RANGES[dtypes.y]
    if isSymmetrical:
        scale = x.abs().amax(dims, keepdim=True) / highest
        return codes(x / scale, dtypes.y), scale.squeeze(), None
    most = x.amax(dims, keepdim=True)
    scale = (most - x.amin(dims, keepdim=True)) / (highest - lowest)
    offset = highest - most / scale
    return codes(x / scale + offset, dtypes.y), scale.squeeze(), offset.squeeze()


record(
    "DynamicQuant",
    reference=lambda x, smoothScales, dtypes: per_token(x * given(smoothScales, 1), dtypes.y),
    scale=(128, 0),
    samples=[
        lambda m, n: call(T(m, n), None),
        call(T(2, 3, 40), T(40)).on(F16),
        call(T(3, 16), None, y=Out(dtype=I32)),
        call(data([[0.0, 0.0], [1.0, -4.0]]), None, y=Out(dtype=E4M3)).gives(
            [[0, 0], [112, -448]], [0, 1 / 112]
        ),
        call(T(3, 4), T(3), y=Out(3, 4), scale=Out(3)).rejected("smoothScales"),
    ],
    **OPTIONS,
)

record(
    "DynamicQuantV2",
    reference=lambda x, smoothScales, groupIndex, dstType, dtypes: dynamic_quant(
        x, smoothScales, groupIndex, dstType == I8, "pertoken", dtypes
    ),
    scale=(128, 0, 128),
    samples=[
        lambda m, n: call(T(m, 2, n), T(3, n), data([m // 2, m + 1 if m else 0, 2 * m], I32), I8),
        call(T(3, 16), None, None, I32, y=Out(dtype=I32)),
    ],
    **OPTIONS,
)

for name in ("DynamicQuantV3", "DynamicQuantV4"):
    record(
        name,
        reference=dynamic_quant,
        scale=(256, 0, 256),
        nonzero="m",
        samples=[
            lambda m: call(T(m, 33, values=(-2, 3)), None, None, I8, False, "pertoken"),
            lambda mode=("pertensor", "perchannel"), is_symmetrical=(False, True, True, False): (
                call(
                    T(2, 9, 5, values=(-2, 3)),
                    T(9 if mode == "perchannel" else 5),
                    None,
                    I8,
                    is_symmetrical,
                    mode,
                )
            ),
            # A row with no spread still comes back as (y - offset) * scale.
            call(data([[3.0, 3.0]]), None, None, I8, False, "pertoken").gives(
                [[127, 127]], [1], [124]
            ),
            call(T(2, 3), None, None, I8, True, "perrow", y=Out(2, 3)).rejected("quantMode"),
            [call(T(2, 3), None, None, I8, True, "pertoken", 0.5).rejected("dstTypeMax")]
            * (name == "DynamicQuantV4"),
        ],
        **OPTIONS,
    )


def block_quant(x, minScale, dstType, rowBlockSize, colBlockSize):
    rows, columns = x.shape[-2:]
    padded = F.pad(x, (0, -columns % colBlockSize, 0, -rows % rowBlockSize))
    counts = padded.shape[-2] // rowBlockSize, padded.shape[-1] // colBlockSize
    blocks = padded.unflatten(-1, (counts[1], colBlockSize)).unflatten(
        -3, (counts[0], rowBlockSize)
    )
    scale = largest(blocks.transpose(-2, -3).flatten(-2)) / RANGES[dstType][1]
    scale = scale.clamp(max=1 / minScale if minScale else torch.inf)
    spread = scale.repeat_interleave(rowBlockSize, -2).repeat_interleave(colBlockSize, -1)
    return codes((x / spread[..., :rows, :columns]).nan_to_num(0), dstType), scale


for name in ("DynamicBlockQuant", "DynamicBlockQuantV2"):
    record(
        name,
        reference=block_quant,
        scale=(128, 0),
        samples=[
            lambda m, n: call(T(m, n), 0, "rint", I8, 1, 128),
            call(T(2, 9, 21), 0, "rint", E4M3, 4, 8, y=Out(dtype=E4M3)),
            call(T(4, 16), 80, "rint", I8, 2, 8),
            call(T(4, 16), 0, "rint", I8, 2, 8, scale=Out(2, 3)).rejected("scale"),
        ],
        **OPTIONS,
    )


def grouped_block_quant(x, groupList, minScale, dstType, rowBlockSize, colBlockSize):
    *front, rows, columns = x.shape
    shape = (*front, rows // rowBlockSize + len(groupList), -(-columns // colBlockSize))
    y, scales = x.clone(), x.new_zeros(shape)
    for group, (start, end) in group_spans(groupList, rows):
        part, own = block_quant(x[..., start:end, :], minScale, dstType, rowBlockSize, colBlockSize)
        y[..., start:end, :] = part
        scales.narrow(-2, start // rowBlockSize + group, own.shape[-2]).copy_(own)
    return y, scales


for name in ("GroupedDynamicBlockQuant", "GroupedDynamicBlockQuantV2"):
    record(
        name,
        reference=grouped_block_quant,
        scale=(128, 0),
        samples=[
            lambda m, n: call(T(m, n), data([m // 3, m], I32), 0, "rint", I8, 1, 128),
            call(T(2, 19, 21), data([5, 5, 19], I32), 80, "rint", E4M3, 4, 8, y=Out(dtype=E4M3)),
            call(T(4, 16), data([2, 5], I32), 0, "rint", I8, 2, 8).faults("holds 5"),
        ],
        **OPTIONS,
    )
