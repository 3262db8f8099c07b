"""PyTorch's own samples for each of its operators, on the device and on the CPU.

opinfo_exceptions.txt lists the entries that cannot agree, each with its cause.
"""

import random
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import pytest
import torch
from comparing import ClientsGelu
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

QUICK_SAMPLES = 6  # of each entry; --exhaustive runs them all
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16, "int64": torch.long}
# Of the largest expected value. The operators' own records hold them to a few ULP.
TOLERANCES = {torch.float32: 1e-4, torch.float16: 2**-8, torch.bfloat16: 2**-5, torch.long: 1e-4}
# No two back ends share these values, so only their shapes and dtypes are compared.
UNREPEATABLE = """
    *empty* rand* bernoulli multinomial normal* uniform cauchy exponential geometric log_normal
    *dropout* *.rrelu *.fractional_max_pool* *_lowrank *.multi_head_attention_forward
""".split()  # noqa: SIM905


def read_exceptions():
    cause = None
    for line in Path(__file__).with_name("opinfo_exceptions.txt").read_text().splitlines():
        if line.startswith(" "):
            yield from ((pattern, cause) for pattern in line.split())
        elif not line.startswith("#"):
            cause = line


EXCEPTIONS = dict(read_exceptions())


def entries(label, chosen):
    for op in filter(chosen, op_db):
        if op.name.startswith("jiterator"):  # CUDA alone has these.
            continue
        name = f"{op.full_name}:{label}"
        causes = [cause for pattern, cause in EXCEPTIONS.items() if fnmatchcase(name, pattern)]
        yield op, name, [pytest.mark.xfail(reason=cause, run=False) for cause in causes[:1]]


def is_repeatable(op):
    return not any(fnmatchcase(op.full_name, pattern) for pattern in UNREPEATABLE)


def samples_of(op, dtype, config):
    # `op.sample_inputs` would inspect the stack, which takes longer than the test.
    samples = [(s.input, s.args, s.kwargs) for s in op.sample_inputs_func(op, "cpu", dtype, False)]
    if config.getoption("exhaustive") or len(samples) <= QUICK_SAMPLES:
        return samples
    return random.Random(op.full_name).sample(samples, QUICK_SAMPLES)


def placed(sample, device, old=None, new=None):
    """A copy of the sample with the same strides, and with one dtype in place of another."""

    def place(value):
        if isinstance(value, torch.Tensor) and value.layout == torch.strided:
            count = value.untyped_storage().nbytes() // value.itemsize
            storage = value.detach().as_strided([count], [1], 0)
            storage = storage.to(device, new if value.dtype == old else value.dtype, copy=True)
            return storage.as_strided(value.shape, value.stride(), value.storage_offset())
        if isinstance(value, torch.dtype):
            return new if value == old else value
        return device if isinstance(value, str | torch.device) and str(value) == "cpu" else value

    is_size = lambda value: isinstance(value, torch.Size)  # noqa: E731
    return tree_map(place, sample, is_leaf=is_size)


def without_signs(svd, *arguments, **keywords):
    """PyTorch leaves the sign of a singular vector open, so each is scaled by its first element.

    Any orthonormal vectors may complete the full matrices, so only their products are compared.
    """
    u, s, v = svd(*arguments, **keywords)
    v = v.mT if svd.name == "linalg.svd" else v
    products = [m.detach().mT @ m.detach() for m in (u, v)]
    u, v = u[..., : s.shape[-1]], v[..., : s.shape[-1]]
    return u * u[..., :1, :], s, v * v[..., :1, :], products


def without_ties(select, x, k, dim=-1, *arguments, **keywords):
    """It also leaves open which of two equal values an index points to."""
    chosen, indices = select(x, k, dim, *arguments, **keywords)
    places = indices if indices.dim() == x.dim() else indices.unsqueeze(dim)
    return chosen, x.gather(dim, places).view(indices.shape)


def stable_on_the_cpu(sort, x, *arguments, **keywords):
    """Foothill's sort is always stable, and the CPU's only if it is asked."""
    keywords |= zip(("dim", "descending"), arguments, strict=False)
    return sort(x, **keywords | ({"stable": True} if x.is_cpu else {}))


def with_host_indices(split, x, indices, *arguments):
    return split(x, indices.cpu() if isinstance(indices, torch.Tensor) else indices, *arguments)


CALLERS = {
    "svd": without_signs,
    "linalg.svd": without_signs,
    "topk": without_ties,
    "kthvalue": without_ties,
    "sort": stable_on_the_cpu,
    "argsort": stable_on_the_cpu,
    "tensor_split": with_host_indices,
}


def values(op, sample):
    first, others, keywords = sample
    function = partial(CALLERS[op.name], op) if op.name in CALLERS else op
    with ClientsGelu():
        result = function(first, *others, **keywords)
    return [torch.as_tensor(leaf) for leaf in tree_leaves(result) if leaf is not None]


def gradients(op, sample):
    leaves = [t for t in tree_leaves(sample[:2]) if isinstance(t, torch.Tensor)]
    inputs = [t.requires_grad_() for t in leaves if t.is_floating_point()]
    outputs = [t for t in values(op, sample) if t.requires_grad and t.is_floating_point()]
    if not outputs:
        return []
    generator = torch.Generator().manual_seed(0)
    weights = [torch.randn(t.shape, generator=generator).to(t.device, t.dtype) for t in outputs]
    return torch.autograd.grad(outputs, inputs, weights, allow_unused=True, materialize_grads=True)


def agrees(result, expected, tolerance):
    result, expected = result.to_dense(), expected.to_dense()
    if not (expected.is_floating_point() or expected.is_complex()):
        return torch.equal(result, expected)
    result, expected = result.to(torch.cdouble), expected.to(torch.cdouble)
    largest = max(expected.abs().nan_to_num(0, 0).flatten().tolist(), default=0)
    slack = tolerance * max(largest, 1)
    return torch.allclose(result, expected, rtol=0, atol=slack, equal_nan=True)


def compare(compute, op, sample, dtype):
    """A result may agree with the CPU's in its own dtype, or with the CPU's in FP64."""
    try:
        expected = compute(op, placed(sample, "cpu"))
    except (RuntimeError, NotImplementedError):
        if compute is values:
            raise
        return  # This sample has an argument that PyTorch does not differentiate by.
    results = [t.detach().cpu() for t in compute(op, placed(sample, "npu"))]
    assert [(t.shape, t.dtype) for t in results] == [(t.shape, t.dtype) for t in expected], sample
    if not is_repeatable(op) or sample[2].get("dropout_p"):
        return
    for i, result in enumerate(results):
        if not agrees(result, expected[i].detach(), TOLERANCES[dtype]):
            exact = compute(op, placed(sample, "cpu", dtype, torch.float64))[i].detach()
            assert agrees(result, exact, TOLERANCES[dtype]), f"{result}\n{exact}\n{sample}"


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        pytest.param(op, dtype, id=name, marks=marks)
        for label, dtype in DTYPES.items()
        for op, name, marks in entries(label, lambda op, d=dtype: op.supports_dtype(d, "cpu"))
    ],
)
def test_values(op, dtype, pytestconfig):
    for sample in samples_of(op, dtype, pytestconfig):
        compare(values, op, sample, dtype)


def is_differentiable(op):
    return torch.float32 in op.supported_backward_dtypes("cpu") and is_repeatable(op)


@pytest.mark.parametrize(
    "op",
    [
        pytest.param(op, id=name, marks=marks)
        for op, name, marks in entries("gradient", is_differentiable)
    ],
)
def test_gradients(op, pytestconfig):
    for sample in samples_of(op, torch.float32, pytestconfig):
        compare(gradients, op, sample, torch.float32)
