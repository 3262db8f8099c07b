"""The Python package, as its users call it."""

import ctypes
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import torch

import foothill
from foothill import ops
from foothill._stubs import stubs
from foothill._tensor import as_tensor
from foothill.capi import api


def random(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize(
    "name", [d.name for d in foothill.DType if not re.match("(int|float)4|hifloat8", d.name)]
)
def test_views_keep_their_memory_strides_and_dtype(name):
    tensor = torch.empty(6, 8, dtype=getattr(torch, name))[1::2, 2:].T
    view = as_tensor(tensor)
    assert (view.address, view.strides, view.dtype.name) == (tensor.data_ptr(), (1, 16), name)
    if name != "complex32":
        array = np.empty((6, 8), getattr(np, name, None) or getattr(ml_dtypes, name))[1::2, 2:].T
        view = as_tensor(array)
        assert (view.address, view.strides, view.dtype.name) == (array.ctypes.data, (1, 16), name)


def test_dtype_numbers_are_the_headers():
    spelling = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}
    for dtype in foothill.DType:
        name = spelling.get(dtype.name, re.sub("fnu$|(?<=m[12])fn$", "", dtype.name).upper())
        assert dtype == getattr(api(), f"ACL_{name}")


def test_every_declared_function_binds_and_releases_the_gil():
    for name in api().declarations.functions:
        assert not getattr(api(), name)._flags_ & ctypes._FUNCFLAG_PYTHONAPI


def test_an_operator_writes_straight_into_a_strided_view():
    canvas = np.zeros((2, 6), ml_dtypes.bfloat16)
    source = torch.arange(6.0, requires_grad=True).reshape(3, 2).bfloat16()
    ops.Index(self=source, indices=[np.array([2, 0])], out=canvas[:, ::3])
    assert canvas.tolist() == [[4, 0, 0, 5, 0, 0], [0, 0, 0, 1, 0, 0]]


def test_reversed_arrays():
    assert foothill.index(np.arange(5)[::-1], [np.array([0, 1, 4])]).tolist() == [4, 3, 0]


@pytest.mark.parametrize("beta", [2, 2.0, np.float16(2), ml_dtypes.bfloat16(2), torch.tensor(2)])
def test_scalars(beta):
    ones = np.ones((1, 1, 1), np.float32)
    assert foothill.addbmm(ones[0], ones, ones, beta=beta, alpha=3) == 5


def test_errors_carry_the_code_and_the_message():
    with pytest.raises(foothill.AclError, match=r"batch2.*161002") as caught:
        foothill.addbmm(random(2, 2), random(1, 2, 3), random(1, 4, 2))
    assert caught.value.code == 161002 and "batch2" in caught.value.message


def test_a_fault_is_raised_by_its_own_call_in_any_thread():
    def attempt(position):
        try:
            return foothill.index(np.arange(4), [np.array([position])]).item()
        except foothill.AclError as error:
            return error.code

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(attempt, [3, 4] * 200)) == [3, 507035] * 200


@pytest.mark.parametrize(
    ("change", "error", "text"),
    [
        ({"self": [1.0]}, TypeError, "self: expected a NumPy array"),
        ({"self": np.ma.masked_all((1, 1), "f4")}, TypeError, "self: a masked array"),
        ({"self": np.ones((1, 1), ">f4")}, TypeError, "self: .*>f4"),
        ({"self": np.ones((2, 2), "f4,i1")["f0"]}, ValueError, "self: .*whole elements"),
        ({"self": np.ones((1, 1), ml_dtypes.int4)}, TypeError, "self: .*pack"),
        ({"out": np.broadcast_to(np.float32(0), (1, 1))}, ValueError, "out: .*read-only"),
        ({"beta": "1"}, TypeError, "beta: expected a number"),
        ({"beta": 2**64}, OverflowError, "beta: .*64 bits"),
        ({"cubeMathType": 256}, OverflowError, "cubeMathType: 256"),
        ({"cubeMathType": 0.5}, TypeError, "cubeMathType"),
        ({"gamma": 1}, TypeError, "gamma"),
    ],
)
def test_bad_arguments_are_named(change, error, text):
    tensors = {"self": random(1, 1), "batch1": random(1, 1, 1), "batch2": random(1, 1, 1)}
    with pytest.raises(error, match=text):
        ops.Addbmm(
            **tensors | {"beta": 1, "alpha": 1, "out": random(1, 1), "cubeMathType": 0} | change
        )


def test_unknown_names():
    with pytest.raises(AttributeError, match="aclnnTeleport"):
        ops.Teleport()
    with pytest.raises(TypeError, match="indices, out"):
        ops.Index(random(1))
    with pytest.raises(TypeError, match="chip"), foothill.settings(chip="Ascend910B3"):
        pass


def test_refusal_answers_for_a_chip_and_computes_nothing():
    batch, out = torch.ones(1, 2, 2).bfloat16(), torch.zeros(2, 2).bfloat16()
    arguments = ops.Addbmm, batch[0], batch, batch, 1, 1, out, 0
    assert foothill.refusal("Ascend910B3", *arguments) is None
    assert "Ascend310P3" in foothill.refusal("Ascend310P3", *arguments).message
    with pytest.raises(foothill.AclError, match="Ascend9000"):
        foothill.refusal("Ascend9000", *arguments)
    assert not out.any()
    ops.Addbmm(*arguments[1:])
    assert (out == 3).all()


def test_addbmm():
    operands = random(5), random(2, 3, 4), random(2, 4, 5)
    got = foothill.addbmm(*operands, beta=0.5, alpha=2)
    torch.testing.assert_close(got, torch.addbmm(*operands, beta=0.5, alpha=2))


def test_transpose_quant_batch_matmul():
    x1 = np.full((2, 3, 16), 0.5, ml_dtypes.float8_e4m3fn)
    x2 = np.full((3, 16, 1), 2, ml_dtypes.float8_e5m2)
    scales = np.float32([1, 2]), np.float32([3])
    got = foothill.transpose_quant_batch_matmul(x1, x2, *scales, dtype=ml_dtypes.bfloat16)
    assert got.dtype == ml_dtypes.bfloat16 and got.tolist() == [[[48]] * 3, [[96]] * 3]


@pytest.mark.parametrize("process_order", ["igfo", "ifgo"])
@pytest.mark.parametrize("order", ["igfo", "ifgo"])
def test_lstm_cell_follows_its_argument_whatever_the_setting(order, process_order):
    gates, cx, bias = random(3, 20), random(3, 5), random(20)
    with foothill.settings(lstm_gates=process_order):
        hy, cy, storage = foothill.lstm_cell(gates, gates, cx, bias, bias, gate_order=order)
    raw = dict(zip(order, (2 * (gates + bias)).chunk(4, dim=1), strict=True))
    gate = {name: x.tanh() if name == "g" else x.sigmoid() for name, x in raw.items()}
    torch.testing.assert_close(cy, gate["f"] * cx + gate["i"] * gate["g"])
    torch.testing.assert_close(hy, gate["o"] * cy.tanh())
    torch.testing.assert_close(storage, torch.cat(list(gate.values()), dim=1))


@pytest.mark.parametrize(
    "indices",
    [
        [[1, 0]],
        [None, [[0], [2]], [1, -1, 0]],
        [[0, 1], None, [3, 2]],
        [None, [[True, False, True, False]] * 3],
        [[True, True], None, [0, 1]],
        [np.zeros(0, np.int64)],
    ],
)
def test_index_works_out_numpys_shape(indices):
    source = np.arange(120).reshape(2, 3, 4, 5)
    indices = [i if i is None else np.array(i) for i in indices]
    want = source[tuple(slice(None) if i is None else i for i in indices)]
    np.testing.assert_array_equal(foothill.index(source, indices), want, strict=True)


def test_scatter_list_leaves_its_caches_alone():
    caches = [torch.zeros(3, 1), torch.zeros(3, 1)]
    got = foothill.scatter_list(caches, torch.tensor([2, 0]), torch.tensor([[[5.0]], [[7.0]]]))
    assert [cache.flatten().tolist() for cache in got] == [[0, 0, 5], [7, 0, 0]]
    assert not any(cache.any() for cache in caches)


def test_calls_work_on_both_sides_of_a_fork(source_root):
    script = """if True:
        import os, numpy, foothill
        pick = lambda: foothill.index(numpy.arange(4), [numpy.array([3])]).item()
        pick()
        if os.fork() == 0:
            os._exit(pick())
        print(os.waitstatus_to_exitcode(os.wait()[1]), pick())"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=source_root / "python")
    assert printed == b"3 3\n"


def test_stubs_declare_every_operator():
    namespace = {"__package__": "foothill"}
    exec(stubs(), namespace)
    for name in dir(ops):
        declared = list(namespace[name].__annotations__)[:-1]
        assert declared == [parameter.name for parameter in getattr(ops, name).parameters]


def test_the_manuals_examples_run(source_root):
    manual = (source_root / "docs/python.md").read_text()
    examples = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    assert "assert" in examples
    exec(examples, {})


def test_an_input_may_overlap_an_output():
    x = np.arange(90_000.0).reshape(300, 300)
    expected = x + x.T
    foothill.ops.InplaceAdd(x, x.T, 1)
    assert np.array_equal(x, expected)

    line = np.arange(1000.0)
    foothill.ops.Neg(line[:-1][::-1], line[1:])
    assert np.array_equal(line[1:], -np.arange(999.0)[::-1])

    square = torch.randn(200, 200)
    product = square @ square
    foothill.ops.Mm(square, square, square, 0)
    torch.testing.assert_close(square, product, rtol=0, atol=1e-3)


def test_an_output_may_not_overlap_itself():
    with pytest.raises(ValueError, match="out: the array is broadcast"):
        foothill.ops.Neg(torch.ones(4), torch.ones(1).expand(4))


def test_no_element_is_written_twice():
    windows = np.lib.stride_tricks.sliding_window_view(np.zeros(4), 2, writeable=True)
    with pytest.raises(ValueError, match="out: the array overlaps itself"):
        foothill.ops.Neg(np.ones((3, 2)), windows)
    rows, both = np.array([[5, 9], [7, 3]]), np.zeros(4, np.int64)
    with pytest.raises(ValueError, match="another output"):
        foothill.ops.MaxDim(rows, 1, False, both[:2], both[1:3])
    foothill.ops.MaxDim(rows, 1, False, both[::2], both[1::2])
    assert both.tolist() == [9, 1, 7, 0]


def test_lazy_views_are_read_rightly_and_never_written():
    z, out, real = torch.tensor([1 + 2j]), torch.tensor([0j]), torch.zeros(1)
    foothill.ops.Adds(z.conj(), 0, 1, out)
    foothill.ops.Adds(z.conj().imag, 0, 1, real)
    assert (out.item(), real.item()) == (1 - 2j, -2)
    with pytest.raises(ValueError, match="lazy view"):
        foothill.ops.Adds(z, 0, 1, out.conj())


@pytest.mark.parametrize("device", [1, 3], ids=["plain", "pinned"])
def test_a_read_only_dlpack_tensor_is_an_input(device):
    array, out = np.arange(3.0), np.zeros(3)
    array.flags.writeable = False

    class Exporter:
        __dlpack__ = array.__dlpack__

        def __dlpack_device__(self):
            return device, 0

    foothill.ops.Neg(Exporter(), out)
    assert out.tolist() == [0, -1, -2]
    with pytest.raises(ValueError, match="read-only"):
        foothill.ops.Neg(out, Exporter())


def test_the_version_is_the_projects(source_root):
    assert f"VERSION {foothill.__version__} " in (source_root / "CMakeLists.txt").read_text()


def test_a_failed_start_raises_without_printing(capfd):
    with pytest.raises(foothill.AclError, match="FOOTHILL_ISA"), foothill.settings(isa="mmx"):
        pass
    assert capfd.readouterr().err == ""


def test_a_plan_has_a_limit_on_its_steps():
    factor = np.broadcast_to(np.int64(1), (1024, 1 << 26))
    with pytest.raises(foothill.AclError, match="more than 1048576 steps"):
        foothill.ops.Mm(factor, factor.T, np.empty((1024, 1024), np.int64), 0)
