"""Layers in MX, block-scaled and HIFLOAT8 formats. The client passes most of these as plain bytes,
with the dtype beside them, and only to an Ascend 950."""

import sys

import pytest
import torch
import torch_npu

M, K, N = 5, 256, 128
E4M3, E2M1, E8M0 = torch.float8_e4m3fn, torch_npu.float4_e2m1fn_x2, torch_npu.float8_e8m0fnu
FP4_NUMBERS = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6])

on_950 = pytest.mark.skipif("not torch.npu.get_device_name().startswith('Ascend950')")


def test_under_a_950_name(run_program):
    arguments = ["-q", __file__, "-k", "not under_a_950", "-p", "no:cacheprovider"]
    program = f"import pytest, sys; sys.exit(pytest.main({arguments}))"
    result = run_program(program, FOOTHILL_SOC="Ascend950PR")
    print(result.stdout, file=sys.stderr)
    assert result.returncode == 0 and "skipped" not in result.stdout


def factor(*shape):
    return torch.randn(shape, dtype=torch.bfloat16).npu()


def microscaled(x, dtype):
    """The codes, their scales, and the numbers that those stand for."""
    codes, scales = torch_npu.npu_dynamic_mx_quant(x, dst_type=dtype)
    if dtype == E4M3:
        numbers = codes.cpu().double()
    else:
        pairs = codes.cpu().view(torch.uint8).long()
        numbers = FP4_NUMBERS[torch.stack([pairs & 15, pairs >> 4], -1).flatten(-2)].double()
    powers = scales.cpu().view(torch.uint8).flatten(-2).double() - 127
    numbers = numbers * powers.exp2().repeat_interleave(32, -1)
    assert (numbers - x.cpu()).norm() < 0.15 * numbers.norm()
    return codes, scales, numbers


def assert_is_product(result, x, weight):
    torch.testing.assert_close(result.cpu().double(), x @ weight.T, rtol=1e-5, atol=1e-4)


@on_950
@pytest.mark.parametrize("dtype", [E4M3, E2M1], ids=["fp8", "fp4"])
def test_mx(dtype):
    (x, rows, a), (weight, columns, b) = (microscaled(factor(n, K), dtype) for n in (M, N))
    result = torch_npu.npu_quant_matmul(
        x,
        weight.T,
        columns.transpose(0, 1),
        pertoken_scale=rows,
        scale_dtype=E8M0,
        pertoken_scale_dtype=E8M0,
        output_dtype=torch.float32,
        group_sizes=[1, 1, 32],
        **({"x1_dtype": dtype, "x2_dtype": dtype} if dtype == E2M1 else {}),
    )
    assert_is_product(result, a, b)


@on_950
@pytest.mark.parametrize("dtype", [E4M3, E2M1], ids=["fp8", "fp4"])
def test_mx_experts(dtype):
    (x, rows, a), (weight, columns, b) = (
        microscaled(factor(*shape, K), dtype) for shape in ([M], [2, N])
    )
    (result,) = torch_npu.npu_grouped_matmul(
        [x],
        [weight.mT],
        scale=[columns.transpose(1, 2)],
        per_token_scale=[rows],
        group_list=torch.tensor([2, M]).npu(),
        split_item=2,
        group_type=0,
        scale_dtype=E8M0,
        per_token_scale_dtype=E8M0,
        output_dtype=torch.float32,
        **({"x_dtype": dtype, "weight_dtype": dtype} if dtype == E2M1 else {}),
    )
    assert_is_product(result[:2], a[:2], b[0])
    assert_is_product(result[2:], a[2:], b[1])


@on_950
def test_blocks():
    def in_blocks(x, rows):
        codes, scales = torch_npu.npu_dynamic_block_quant(x, dst_type=E4M3, row_block_size=rows)
        each = scales.cpu().repeat_interleave(rows, 0).repeat_interleave(128, 1)
        return codes, scales, codes.cpu().double() * each

    (x, rows, a), (weight, columns, b) = in_blocks(factor(M, K), 1), in_blocks(factor(N, K), 128)
    options = {"output_dtype": torch.float32, "group_sizes": [1, 128, 128]}
    result = torch_npu.npu_quant_matmul(x, weight.T, columns.T, pertoken_scale=rows, **options)
    assert_is_product(result, a, b)


@on_950
def test_hifloat8():
    dtype = torch_npu.hifloat8
    a, b = (torch.randint(-15, 16, (n, K)).double() for n in (M, N))  # which it holds exactly
    x, weight = (torch_npu.npu_dtype_cast(each.float().npu(), dtype) for each in (a, b))
    options = {"x1_dtype": dtype, "x2_dtype": dtype, "output_dtype": torch.float32}
    result = torch_npu.npu_quant_matmul(x, weight.T, torch.full([N], 0.5).npu(), **options)
    assert_is_product(result, a, b / 2)
