"""Will it run on my chip? The public reports of what chips accept, and cubeMathType."""

import ctypes
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F

import foothill
from foothill import ops
from foothill.capi import api

FIRST_910, A2, A3 = "Ascend910A", "Ascend910B3", "Ascend910_9391"
P310, B310, NEWEST = "Ascend310P3", "Ascend310B1", "Ascend950PR"
F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64
FP8S = {torch.float8_e4m3fn, torch.float8_e5m2}
COMPLEXES = {torch.complex64, torch.complex128}
WIDE_UNSIGNED = {torch.uint16, torch.uint32, torch.uint64}
INTEGERS = {torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64}
ORDERED = {F16, BF16, F32, F64, torch.bool} | INTEGERS
ALL = ORDERED | COMPLEXES | WIDE_UNSIGNED | FP8S


def T(dtype, *shape):
    return torch.empty(shape, dtype=dtype)


def answer(soc, operator, *args, **kwargs):
    """Also "invalid", for a call that fails whatever the chip. `refusal` must agree."""
    try:
        found = foothill.verdict(soc, operator, *args, **kwargs).answer
    except foothill.AclError:
        found = "invalid"
    error = foothill.refusal(soc, operator, *args, **kwargs)
    assert (error and error.code) == (161002 if found in ("refused", "invalid") else None)
    assert found != "refused" or soc in error.message
    return found


def legal(call):
    """The dtypes for which a call is legal, given that it fails for all the others."""
    answers = {dtype: call(dtype) for dtype in ALL}
    assert set(answers.values()) <= {"legal", "refused", "invalid"}
    return {dtype for dtype in ALL if answers[dtype] == "legal"}


def cast(soc, dtype):
    return answer(soc, ops.Cast, T(dtype, 2), foothill.DType.complex64, T(torch.complex64, 2))


def matmul(soc, dtype, cube_math_type=0, k=3):
    return answer(soc, ops.Matmul, T(dtype, 2, 3), T(dtype, k, 4), T(dtype, 2, 4), cube_math_type)


def convolution(soc, dtype, cube_math_type, axes=2):
    x, ones, zeros = T(dtype, *[1] * (2 + axes)), [1] * axes, [0] * axes
    window = ones, zeros, ones, False, zeros, 1
    return answer(soc, ops.Convolution, x, x, None, *window, x.clone(), cube_math_type)


# Facts from quoted error messages.


def test_cast_on_the_first_910():
    assert legal(lambda dtype: cast(FIRST_910, dtype)) == ALL - FP8S - {BF16}


def test_cast_on_the_310p_has_no_bf16():
    assert (cast(P310, BF16), cast(P310, F16)) == ("refused", "not known")


def test_repeat_interleave_dtypes():
    found = legal(lambda d: answer(A2, ops.RepeatInterleaveIntWithDim, T(d, 2), 2, 0, 4, T(d, 4)))
    assert found == ORDERED - {F64}


def test_adds_dtypes():
    found = legal(lambda d: answer(A2, ops.Adds, T(d, 2), True, True, T(d, 2)))
    assert found == ORDERED | COMPLEXES


def test_the_310p_has_no_in_place_index_fill():
    assert answer(P310, ops.InplaceIndexFillTensor, T(F16, 3), 0, [1], 2) == "refused"
    assert answer(A2, ops.InplaceIndexFillTensor, T(F16, 3), 0, [1], 2) == "legal"


def test_index_takes_no_complex():
    assert legal(lambda d: answer(A2, ops.Index, T(d, 3), [T(torch.int64, 2)], T(d, 2))) == ORDERED


def test_a_mask_should_be_bool():
    masks = torch.bool, torch.uint8, F32
    found = [answer(A2, ops.InplaceMaskedFillScalar, T(F32, 2), T(m, 2), 1) for m in masks]
    assert found == ["legal", "doubtful", "invalid"]


@pytest.mark.parametrize("soc", [P310, B310])
def test_a_310_cannot_keep_float_in_a_product(soc):
    assert matmul(soc, F32) == "refused"
    assert matmul(soc, F16) != "refused" != matmul(soc, F32, 1)


def test_inner_sizes_must_be_equal():
    assert (matmul(A2, F32), matmul(A2, F32, k=5)) == ("legal", "invalid")
    out = T(F32, 2, 4)
    assert answer(A2, ops.Addmm, out, T(F32, 2, 3), T(F32, 5, 4), 1, 1, out, 0) == "invalid"


def test_out_must_have_the_batch_size():
    x = T(F16, 3, 2, 2)
    assert [answer(A2, ops.BatchMatMul, x, x, T(F16, n, 2, 2), 0) for n in (3, 4)] == [
        "legal",
        "invalid",
    ]


def test_a_copy_has_rank_8_at_most():
    found = [answer(A2, ops.InplaceCopy, T(F32, *[1] * n), T(F32, *[1] * n)) for n in (8, 9)]
    assert found == ["legal", "invalid"]


@pytest.mark.parametrize(("soc", "status"), [(P310, 107002), (None, 0)])
def test_memory_information_needs_a_context(soc, status):
    size = ctypes.byref(ctypes.c_size_t())
    with foothill.settings(soc=soc), ThreadPoolExecutor(1) as thread:
        assert api().aclrtGetMemInfo(0, size, size) == 0
        assert thread.submit(api().aclrtGetMemInfo, 0, size, size).result() == status


def test_nothing_waits_during_a_capture():
    stream, model, x = ctypes.c_void_p(), ctypes.c_void_p(), torch.zeros(2)
    with foothill.settings(soc=P310):
        assert api().aclrtCreateStream(ctypes.byref(stream)) == 0
        assert api().aclmdlRICaptureBegin(stream, api().ACL_MODEL_RI_CAPTURE_MODE_GLOBAL) == 0
        kind = api().ACL_MEMCPY_HOST_TO_HOST
        copied = api().aclrtMemcpy(x.data_ptr(), 4, x.data_ptr() + 4, 4, kind)
        waited = api().aclrtSynchronizeStream(stream)
        if api().aclmdlRICaptureEnd(stream, ctypes.byref(model)) == 0:
            api().aclmdlRIDestroy(model)
        api().aclrtDestroyStream(stream)
    assert (copied, waited) == (107030, 107027)


# Facts from reporters' own tests and workarounds.


def test_float_products_fail_on_the_310b():
    x, row = T(F32, 2, 2), T(F32, 2)
    assert (matmul(B310, F16), matmul(B310, F32, 1)) == ("legal", "doubtful")
    assert answer(B310, ops.Addmm, x, x, x, 1, 1, x.clone(), 1) == "doubtful"
    assert answer(B310, ops.Mv, x, row, row.clone(), 1) == "doubtful"


def test_layer_norm_on_the_310b():
    found = [answer(B310, ops.LayerNorm, T(d, 4), [4], eps=1e-5, out=T(d, 4)) for d in (F16, F32)]
    assert found == ["legal", "doubtful"]


def test_softplus_fails_on_the_310b():
    assert answer(B310, ops.Softplus, T(F16, 2), 1, 20, T(F16, 2)) == "doubtful"


@pytest.mark.parametrize("operator", ["Matmul", "BatchMatMul"])
def test_the_bits_that_a_float_product_keeps(operator):
    """The report has 12.7 and 24. Foothill's HFLOAT32 is a bit coarser than the chip's."""
    a, b = torch.randn(2, 1, 64, 64, generator=torch.Generator().manual_seed(0))
    exact, out, bits = a.double() @ b.double(), T(F32, 1, 64, 64), []
    with foothill.settings(soc=A2):
        for cube_math_type in 1, 0:
            getattr(ops, operator)(a, b, out, cube_math_type)
            bits.append(-((out - exact).norm() / exact.norm()).log2())
    assert 11.5 < bits[0] < 12.7 and bits[1] > 22


@pytest.mark.parametrize("dtype", sorted(FP8S, key=str))
def test_no_fp8_before_the_950(dtype):
    for soc in FIRST_910, A2, A3, P310, B310:
        assert answer(soc, ops.InplaceCopy, T(dtype, 2), T(dtype, 2)) == "refused"
    assert foothill.refusal(NEWEST, ops.InplaceCopy, T(dtype, 2), T(dtype, 2)) is None


def test_arange_has_no_narrow_integers():
    def arange(dtype):
        return answer(A2, ops.Arange, 0, 2, 1, T(dtype, 2))

    assert {arange(dtype) for dtype in (torch.int8, torch.int16, torch.uint8)} == {"doubtful"}
    assert (arange(torch.bool), arange(torch.int32)) == ("invalid", "legal")


@pytest.mark.parametrize(("size", "expected"), [(40, "doubtful"), (72, "doubtful"), (64, "legal")])
def test_head_sizes_are_multiples_of_16(size, expected):
    operator, x = ops.FusedInferAttentionScoreV2, T(F16, 1, 2, 3, size)
    values = {p.name: None if p.c_type.endswith("*") else 0 for p in operator.parameters}
    values |= {"query": x, "key": [x], "value": [x], "attentionOut": x.clone()}
    values |= {"numHeads": 2, "scale": 1.0, "layout": "BNSD"}
    assert answer(A2, operator, **values) == expected


def test_matmul_has_no_double():
    assert matmul(A2, F64) == "doubtful"


def test_the_310p_has_no_3d_convolution():
    assert [convolution(P310, F16, 1, axes) for axes in (2, 3)] == ["not known", "doubtful"]


# Verdicts.


def test_only_a_legal_call_is_true_and_the_rest_say_why():
    x = T(F16, 2)
    assert foothill.verdict(A2, ops.Abs, x, x) == foothill.Verdict("legal", "")
    unknown = foothill.verdict(B310, ops.Abs, x, x)
    assert (bool(unknown), unknown.answer) == (False, "not known") and B310 in unknown.reason
    wide = T(F16, 2, 2048)
    doubt = foothill.verdict(A2, ops.GeluMul, wide, "none", T(F16, 2, 1024))
    assert not doubt and "[2, 2048]" in doubt.reason and "docs of npu_gelu_mul" in doubt.reason


def test_a_dtype_that_no_source_lists_is_not_known():
    found = [answer(A2, ops.ForeachAbs, [T(d, 2)], [T(d, 2)]) for d in (F16, F64)]
    assert found == ["legal", "not known"]


def test_a_failed_call_leaves_no_legal_verdict():
    assert matmul(A2, F32, k=5) == "invalid"
    assert api().foothillGetChipVerdict(None) == api().FOOTHILL_CHIP_NOT_KNOWN


def test_most_operators_have_a_rule_for_the_a2(toolkit):
    command = [toolkit / "bin/foothill", "ops", "--json"]
    operators = json.loads(subprocess.check_output(command))
    assert sum("A2" in op["chips"] for op in operators) >= 0.7 * len(operators)
    for op in operators:
        families = op["chips"] + op["chips_lacking"] + op["chips_not_known"]
        assert sorted(families) == ["310B", "310P", "910", "950", "A2", "A3"]
        cited = {chip for rule in op["chip_rules"] if rule["source"] for chip in rule["chips"]}
        assert cited >= {*op["chips"], *op["chips_lacking"]}


# cubeMathType. Each case gives a call's results, and the same from its rounded factors.


def to_hf32(x):
    fraction, exponent = x.double().frexp()
    return torch.ldexp((fraction * 2**11).round(), exponent - 11)


def to_fp16(x):
    return x.half().double()


def product(operator, draw, cube, rounded):
    batch = (2,) if any(word in operator.name for word in ("Batch", "bmm")) else ()
    a, b = draw(*batch, 5, 40), draw(*batch, 40, *([] if operator.name[-1] == "v" else [7]))
    exact = rounded(a) @ rounded(b)
    exact = exact.sum(0) if "Addbmm" in operator.name else exact
    out, addend = torch.ones(exact.shape), torch.ones(exact.shape)
    match operator.name:
        case "FusedMatmul":
            operator(a, b, None, None, "", cube, out)
        case "TransposeBatchMatMul" | "TransposeBatchMatMulWeightNz":
            out, exact = T(F32, 5, 2, 7), exact.transpose(0, 1)
            operator(a, b, None, None, [0, 1, 2], [0, 1, 2], [1, 0, 2], cube, 1, out)
        case name if name.startswith("Inplace"):
            operator(out, a, b, 1, 1, cube)
            exact += 1
        case name if "add" in name.lower():
            operator(addend, a, b, 1, 1, out, cube)
            exact += 1
        case _:
            operator(a, b, out, cube)
    return [(out, exact)]


def with_gradients(function, x, weight, draw, rounded):
    """The result, a gradient for it, and those that follow for `x` and `weight`."""
    factors = [rounded(factor).requires_grad_() for factor in (x, weight)]
    y = function(*factors)
    upstream = draw(*y.shape)
    return y.detach(), upstream, torch.autograd.grad(y, factors, rounded(upstream))


def convolutions(operator, draw, cube, rounded):
    results = []
    layers = (3, 1, False), (1, 1, False), (3, 4, False), (3, 1, True), (3, 4, True)
    for taps, groups, transposed in layers:
        x, weight = draw(2, 4, 7, 6), draw(4, 4 // groups, taps, taps)
        layer = [taps // 2 + 1] * 2, [0, 0], [1, 1], transposed, [0, 0], groups
        y, upstream, gradients = with_gradients(
            lambda x, w, layer=layer: torch.convolution(x, w, None, *layer),
            x,
            weight,
            draw,
            rounded,
        )
        if operator.name == "Convolution":
            operator(x, weight, None, *layer, out := T(F32, *y.shape), cube)
            results += [(out, y)]
        else:
            outs = x.clone(), weight.clone()
            operator(upstream, x, weight, None, *layer, [True, True, False], cube, *outs, None)
            results += zip(outs, gradients, strict=True)
    return results


def depthwise(operator, draw, cube, rounded):
    x, weight, out = draw(1, 3, 12, 12), draw(3, 1, 3, 3), T(F32, 1, 3, 10, 10)
    operator(x, weight, [3, 3], None, [1, 1], [0, 0], [1, 1], out, cube)
    return [(out, F.conv2d(rounded(x), rounded(weight), groups=3))]


def time_first(operator, draw, cube, rounded):
    x, weight, bias = draw(9, 2, 4), draw(3, 4, 5), torch.zeros(5)
    y, upstream, gradients = with_gradients(
        lambda x, w: torch.conv_tbc(x, w, bias.double()), x, weight, draw, rounded
    )
    if operator.name == "ConvTbc":
        operator(x, weight, bias, 0, out := T(F32, *y.shape), cube)
        return [(out, y)]
    outs = x.clone(), weight.clone()
    operator(upstream, x, weight, bias, 0, cube, *outs, bias.clone())
    return zip(outs, gradients, strict=True)


def results_of(name, cube, rounded, scale=1.0):
    generator = torch.Generator().manual_seed(0)
    cases = {"Convolution": convolutions, "ConvDepthwise": depthwise, "ConvTbc": time_first}
    case = next((case for start, case in cases.items() if name.startswith(start)), product)

    def draw(*shape):
        return (1 + torch.rand(shape, generator=generator)) * scale

    return case(getattr(ops, name), draw, cube, rounded)


MULTIPLIERS = [
    name
    for name, operator in api().declarations.operators.items()
    if "cubeMathType" in operator["prototype"] and "Pool" not in name
]


@pytest.mark.parametrize(
    ("soc", "cube", "rounded"),
    [
        (None, 2, torch.Tensor.double),
        (A2, 0, torch.Tensor.double),
        (A2, 1, to_hf32),
        (A3, 3, to_hf32),
        (A2, 2, to_fp16),
        (P310, 1, to_fp16),
    ],
)
@pytest.mark.parametrize("scale", [1.0, 2.0**-20], ids=["normal", "subnormal-in-fp16"])
def test_every_product_and_convolution_rounds_its_factors(soc, cube, rounded, scale):
    with foothill.settings(soc=soc):
        for name in MULTIPLIERS:
            for found, exact in results_of(name, cube, rounded, scale):
                torch.testing.assert_close(found.double(), exact, rtol=2e-6, atol=0, msg=name)


@pytest.mark.parametrize(("soc", "overflows"), [(FIRST_910, True), (A2, False)])
def test_factors_overflow_where_they_become_fp16(soc, overflows):
    with foothill.settings(soc=soc):
        for name in MULTIPLIERS:
            for found, _ in results_of(name, 1, torch.Tensor.double, scale=7e4):
                assert bool(found.isfinite().all()) != overflows, name


def test_cube_math_types_that_a_chip_lacks():
    for call in matmul, convolution:
        assert call(FIRST_910, F32, 0) == call(P310, F16, 3) == call(A2, BF16, 2) == "refused"
        assert call(NEWEST, F32, 3) == "not known"
    # torch_npu's default for convolutions, whatever their dtype.
    assert (convolution(A2, BF16, 3), matmul(A2, BF16, 3)) == ("legal", "doubtful")
