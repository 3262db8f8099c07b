"""Products of MX tensors. PyTorch has no FP4 elements, so these go by hand."""

import pytest
import torch

import foothill
from harness import E4M3, E8M0, F32, U8
from ops.matmul._linear import unscaled
from ops.quantize._formats import microscaled

E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], dtype=torch.float64)
E2M1 = torch.cat([E2M1, -E2M1])


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def fp4(*shape, transposed=False):
    """The tensor, its numbers and its bytes."""
    codes = torch.randint(16, (*shape[:-2], shape[-1], shape[-2]) if transposed else shape)
    packed = (codes[..., ::2] | codes[..., 1::2] << 4).to(U8)
    codes = codes.mT if transposed else codes
    dtype = foothill.DType.float4_e2m1fn
    tensor = foothill.Tensor(packed.data_ptr(), dtype, codes.shape, codes.stride(), owner=packed)
    return tensor, E2M1[codes], packed


def exponents(*shape):
    """So close together that every sum is exact."""
    return (2.0 ** torch.randint(-3, -1, shape)).to(E8M0)


def run(operator, **given):
    operator = getattr(foothill.ops, operator)
    operator(*(given.get(p.name, None if "*" in p.c_type else 0) for p in operator.parameters))


@pytest.mark.parametrize("transposed", [False, True])
def test_fp4_by_fp4(transposed):
    (x1, a, _), (x2, b, _) = fp4(6, 70), fp4(70, 10, transposed=transposed)
    rows, columns, out = exponents(6, 2, 2), exponents(2, 10, 2), torch.empty(6, 10)
    run("QuantMatmulV5", x1=x1, x2=x2, x1Scale=rows, x2Scale=columns, out=out)
    wanted = unscaled(a, rows.double(), -1) @ unscaled(b, columns.double(), -2)
    assert torch.equal(out.double(), wanted)


@pytest.mark.parametrize("in_floats", [False, True])
def test_fp4_weights(in_floats):
    x, (weight, numbers, packed) = torch.randint(9, (3, 64)).half(), fp4(64, 16)
    scale, y = exponents(2, 16), torch.empty(3, 16)
    weight = packed.view(F32) if in_floats else weight
    given = scale.view(U8) if in_floats else scale
    run("WeightQuantBatchMatmulV2", x=x, weight=weight, antiquantScale=given, groupSize=32, y=y)
    assert torch.equal(y.double(), x.double() @ unscaled(numbers, scale.double(), -2))


def test_integer_weights_take_no_mx_scales():
    given = {"x": torch.ones(3, 64).half(), "weight": torch.ones(64, 16).char()}
    given |= {"antiquantScale": exponents(2, 16).view(U8), "groupSize": 32}
    with pytest.raises(foothill.capi.AclError, match="expected FP8 or FP4"):
        run("WeightQuantBatchMatmulV2", **given, y=torch.empty(3, 16))


def test_a_format_cast_copies_fp4():
    (source, _, before), (target, _, after) = fp4(3, 10), fp4(3, 10)
    foothill.ops.NpuFormatCast(source, target)
    assert torch.equal(after, before)


def experts():
    """FP8 rows in two groups, by FP4 weights."""
    x, (weight, numbers, _) = torch.randint(-4, 5, (5, 64)).to(E4M3), fp4(2, 64, 8, transposed=True)
    rows, columns = exponents(5, 1, 2), exponents(2, 1, 8, 2)
    a, b = unscaled(x.double(), rows.double(), -1), unscaled(numbers, columns.double(), -2)
    return x, weight, rows, columns, torch.tensor([2, 5]), torch.cat([a[:2] @ b[0], a[2:] @ b[1]])


@pytest.mark.parametrize(
    ("scale", "dtype"), [("scale", E8M0), ("antiquantScale", E8M0), ("antiquantScale", U8)]
)
def test_grouped(scale, dtype):
    x, weight, rows, columns, ends, wanted = experts()
    out = torch.empty(5, 8)
    given = {"x": [x], "weight": [weight], "perTokenScale": [rows], scale: [columns.view(dtype)]}
    run("GroupedMatmulV5", **given, groupList=ends, splitItem=3, out=[out])
    assert torch.equal(out.double(), wanted)


def test_finalize_routing():
    x, weight, rows, columns, ends, wanted = experts()
    out, index = torch.empty(5, 8), torch.arange(5).flip(0)
    given = {"x": x, "weight": weight, "pertokenScale": rows, "scale": columns, "groupList": ends}
    run("GroupedMatmulFinalizeRoutingV3", **given, rowIndex=index, out=out)
    assert torch.equal(out.double(), wanted.flip(0))


def test_swiglu_quant():
    x, weight, rows, columns, ends, sums = experts()
    y, scale = torch.empty(5, 4, dtype=E4M3), torch.empty(5, 1, 2, dtype=E8M0)
    given = {"x": x, "weight": [weight], "xScale": rows, "weightScale": [columns]}
    modes = {"groupList": ends, "dequantMode": 2, "quantMode": 2}
    run("GroupedMatmulSwigluQuantV2", **given, **modes, output=y, outputScale=scale)
    codes, pairs = microscaled(torch.nn.functional.silu(sums[:, :4]) * sums[:, 4:], 448)
    assert torch.equal(y.double(), codes.to(E4M3).double()) and torch.equal(scale.double(), pairs)


def test_a_weight_in_tiles_is_the_same_weight():
    x, weight = torch.randint(-9, 9, (5, 32)).char(), torch.randint(-9, 9, (2, 32, 64)).char()
    given = {"x": x, "weightScale": [torch.rand(2, 64)], "xScale": torch.rand(5)}

    def results(weight):
        y, scale = torch.empty(5, 32, dtype=torch.int8), torch.empty(5)
        outputs = {"groupList": torch.tensor([2, 5]), "output": y, "outputScale": scale}
        run("GroupedMatmulSwigluQuantWeightNzV2", **given, weight=[weight], **outputs)
        return y.tolist(), scale.tolist()

    tiles = weight.view(2, 2, 16, 2, 32).permute(0, 3, 1, 2, 4).contiguous()
    assert results(tiles) == results(weight)
