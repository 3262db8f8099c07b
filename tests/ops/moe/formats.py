"""MoeInitRoutingV3's modes for other formats than INT8."""

import pytest
import torch

import foothill
from harness import E4M3, E5M2, E8M0, F32, I32, U8
from ops.quantize._formats import RANGES, microscaled

ORDER = [1, 0, 2]


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.randn(3, 300)


def route(x, mode, y, scales=None, scale=None):
    choices, rows = torch.tensor([[1], [0], [1]], dtype=I32), torch.empty(3, dtype=I32)
    options = (0, 0, 2, 0, 0, False, mode, None, 0)
    foothill.ops.MoeInitRoutingV3(x, choices, scale, None, *options, y, rows, None, scales)


def coded(name, rows=3, columns=300):
    """A tensor of a dtype that PyTorch lacks, and its bytes."""
    stored = torch.empty(rows, columns // (2 if "4" in name else 1), dtype=U8)
    dtype, shape = foothill.DType[name], (rows, columns)
    return foothill.Tensor(stored.data_ptr(), dtype, shape, (columns, 1), owner=stored), stored


@pytest.mark.parametrize(("mode", "dtype"), [(2, E5M2), (3, E4M3), (16, E5M2), (17, E4M3)])
def test_mx_fp8(x, mode, dtype):
    x[1] *= 1e-9
    y, scales = torch.empty(3, 300, dtype=dtype), torch.empty(3, 10, dtype=E8M0)
    route(x, mode, y, scales)
    highest = RANGES[dtype][1]
    codes, pairs = microscaled(x.double()[ORDER], highest, rounds_up=True)
    if mode > 3:
        least = torch.tensor(1e-4 / highest).log2().ceil().exp2()
        pairs[0], codes[0] = least, x[1] / least
    assert torch.equal(y.double(), codes.to(dtype).double())
    assert torch.equal(scales.double(), pairs.flatten(1))


@pytest.mark.parametrize(("mode", "dtype"), [(11, E5M2), (12, E4M3)])
def test_blocks(x, mode, dtype):
    y, scales = torch.empty(3, 300, dtype=dtype), torch.empty(3, 2, 2)
    route(x, mode, y, scales)
    blocks = torch.nn.functional.pad(x[ORDER], (0, 212)).view(3, 4, 128)
    wanted = blocks.abs().amax(-1) / RANGES[dtype][1]
    torch.testing.assert_close(scales.flatten(1), wanted)
    codes = (blocks / scales.view(3, 4, 1)).flatten(1)[:, :300]
    assert torch.equal(y.float(), codes.to(dtype).float())


@pytest.mark.parametrize(("mode", "scale"), [(6, None), (7, torch.tensor([4.0]))])
def test_hifloat8_with_no_scale_for_each_token(x, mode, scale):
    x[0, 0] = 1e6
    (y, found), (wanted, codes) = coded("hifloat8"), coded("hifloat8")
    route(x, mode, y, scale=scale)
    numbers = x if scale is None else (x * scale).clamp(max=32768)
    foothill.ops.Cast(numbers[ORDER], foothill.DType.hifloat8, wanted)
    assert torch.equal(found, codes)


@pytest.mark.parametrize(("mode", "name"), [(8, "hifloat8"), (13, "int4")])
def test_a_scale_for_each_token(x, mode, name):
    (y, found), (wanted, codes) = coded(name), coded(name)
    scales, steps, smooth = torch.empty(3), torch.empty(3), torch.rand(1, 300)
    route(x, mode, y, scales, smooth)
    foothill.ops.DynamicQuant(x[ORDER], smooth[0], wanted, steps)
    assert torch.equal(found, codes) and torch.equal(scales, steps)


def test_mx_fp4(x):
    (y, found), (wanted, codes) = coded("float4_e2m1fn"), coded("float4_e2m1fn")
    scales, pairs = (torch.empty(3, 5, 2, dtype=E8M0) for _ in range(2))
    route(x, 9, y, scales)
    foothill.ops.DynamicMxQuant(x[ORDER], -1, "rint", wanted.dtype, 32, 0, wanted, pairs)
    assert torch.equal(found, codes) and torch.equal(scales.view(U8), pairs.view(U8))


def test_what_a_mode_has_no_use_for_is_refused(x):
    y = torch.empty(3, 300, dtype=E4M3)
    with pytest.raises(foothill.capi.AclError, match="no scale"):
        route(x, 12, y, torch.empty(3, 2, 2), torch.ones(1))
    with pytest.raises(foothill.capi.AclError, match="expected FLOAT8_E8M0"):
        route(x, 3, y, torch.empty(3, 10, dtype=F32))
