"""The harness must notice what it claims to notice."""

import math

import pytest
import torch
import torch.nn.functional as F

import foothill
from harness import (
    ABS,
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    I8,
    I64,
    INT4,
    SPECIAL,
    Out,
    T,
    call,
    checks,
    forms,
    gradient,
    opinfo,
    record,
    records,
)
from harness.accuracy import Expectation
from harness.draws import THREADED_ELEMENTS, most_elements
from harness.imitations import Imitation
from harness.memory import FencedBuffer
from harness.operands import GUARD_BYTES, Operand
from harness.suite import cases_of
from harness.workloads import workload_of


def wide(*values):
    return torch.tensor(values, dtype=F64)


@pytest.mark.parametrize(("dtype", "steps"), [(F16, 1), (BF16, 1), (F32, 7)])
def test_the_nearest_value_passes_and_a_near_one_fails(dtype, steps):
    expectation = Expectation(wide(1.5), ulps=4)
    assert expectation.mismatch(wide(1.5), dtype) is None
    assert "1 of 1" in expectation.mismatch(wide(1.5 + steps * torch.finfo(dtype).eps), dtype)


@pytest.mark.parametrize(
    ("want", "got"),
    [(1, math.nan), (math.nan, 1), (math.inf, 1), (1, math.inf), (math.inf, -math.inf)],
)
def test_non_finite_values_must_agree(want, got):
    assert Expectation(wide(want), ulps=4, scale=math.inf).mismatch(wide(got), F32)


def test_integers_wrap_and_must_be_equal():
    assert Expectation(torch.tensor([200]), ulps=4).mismatch(torch.tensor([-56]), I8) is None
    assert Expectation(torch.tensor([100]), ulps=4).mismatch(torch.tensor([101]), I8)


@pytest.mark.parametrize(
    ("written", "byte", "is_stray"),
    [(True, 0, False), (True, -1, True), (True, 4, True), (True, 12, True), (False, 0, True)],
)
def test_writes_outside_an_output_view_are_found(written, byte, is_stray):
    operand = Operand(F32, (2,), ((2,), 0), 2, wide(1, 2), written=written)
    after = operand.before.copy()
    after[GUARD_BYTES + byte] ^= 1
    assert operand.stray_write(after) == (byte if is_stray else None)


def test_an_unwritten_output_is_nan():
    operand = Operand(BF16, (3,), ((1,), 1), 2, None, written=True)
    assert operand.values(operand.before).isnan().all()


def test_int4_has_its_even_element_in_the_low_nibble():
    operand = Operand(INT4, (4,), ((1,), 0), 2, torch.tensor([1, -2, -8, 7]), written=False)
    assert operand.before[GUARD_BYTES:][:2].tolist() == [0xE1, 0x78]
    assert operand.values(operand.before).tolist() == [1, -2, -8, 7]


def test_a_wrong_element_is_named_with_its_own_bound():
    want = wide(1, 2, 3, 4).reshape(2, 2).T
    expectation = Expectation(want, ulps=1, scale=wide(1e6, 0))
    assert expectation.mismatch(want + wide(0.1, 0), F32) is None
    assert "2 of 4 elements are wrong; at [0, 1]" in expectation.mismatch(want + 0.1, F32)


@pytest.fixture
def declare(monkeypatch):
    """Gives the last record that `record` declares, with an imitation among the operators."""
    monkeypatch.setattr(records, "declared", [])

    def declare(name, imitation=None, **options):
        if imitation:
            monkeypatch.setitem(vars(foothill.ops), imitation.name, imitation)
        record(name, **options)
        return records.declared[-1]

    return declare


def check_results(declared):
    checks.run_all(cases_of(declared), FencedBuffer)


def test_opinfo_alone_makes_a_record(declare):
    declared = declare(
        "Add",
        reference=lambda self, other, alpha: self + alpha * other,
        scale=ABS,
        dtypes=(F32, I8),
        samples=opinfo("add", lambda x, y, alpha=1: call(x, y, alpha)),
    )
    check_results(declared)
    cases = cases_of(declared)
    assert {case.arguments[0].dtype for case in cases} == {F32, I8}
    assert len({case.arguments[2] for case in cases}) > 2
    assert most_elements(cases[-1].operands) >= THREADED_ELEMENTS


def test_opinfo_is_stretched_only_as_the_reference_allows(declare):
    declared = declare(
        "LayerNorm",
        reference=lambda *inputs: torch.native_layer_norm(*inputs),
        samples=opinfo("native_layer_norm"),
    )
    x, normalized, *_ = cases_of(declared)[-1].arguments
    assert math.prod(x.shape) >= THREADED_ELEMENTS
    assert list(x.shape[-len(normalized) :]) == normalized


@pytest.mark.parametrize(
    ("samples", "message"),
    [(opinfo("softplus"), "nn.functional.softplus"), (opinfo("abs", lambda x: None), "none of")],
)
def test_an_opinfo_that_gives_no_samples_is_an_error(declare, samples, message):
    with pytest.raises((LookupError, AssertionError), match=message):
        cases_of(declare("Abs", reference=torch.abs, samples=samples))


def layer_norm_backward(grad, x, mean, rstd, weight):
    normal, scaled = (x - mean) * rstd, grad * weight
    centred = scaled - scaled.mean(1, True) - normal * (scaled * normal).mean(1, True)
    return rstd * centred, (grad * normal).sum(0), grad.sum(0)


def layer_norm(x, weight, bias):
    return torch.native_layer_norm(x, weight.shape, weight, bias, 1e-5)


def max_backward(grad, indices, width):
    return grad.new_zeros(len(grad), width).scatter(1, indices[:, None], grad[:, None])


# The imitations use the textbook formulas in float64, so they differ only by the last rounding.
BACKWARD = {
    "from the input": (
        "grad:in self:in out:out",
        lambda grad, x: grad * x.cos(),
        gradient(lambda self: self.sin()),
        lambda m, n: call(T(m, n), T(m, n)),
    ),
    "from the result": (
        "grad:in output:in out:out",
        lambda grad, y: grad * (1 - y * y),
        gradient(lambda x: x.tanh(), saved="output"),
        lambda n: call(x=T(n, values=(-6, 6))),
    ),
    "from the result, with an attribute after it": (
        "grad:in output:in dim:int64_t out:out",
        lambda grad, y, dim: grad - y.exp() * grad.sum(dim, True),
        gradient(lambda x, dim: x.log_softmax(dim), saved="output"),
        lambda m, n, dim=(0, 1): call(T(m, n), dim, x=T(m, n)),
    ),
    "from statistics": (
        "grad:in x:in mean:in rstd:in weight:in dx:out dweight:out dbias:out",
        layer_norm_backward,
        gradient(layer_norm, of="x weight bias", saved="_ mean rstd"),
        lambda m, n: call(x=T(m, n + 1), weight=T(n + 1), bias=T(n + 1)),
    ),
    "from indices": (
        "grad:in indices:in width:int64_t out:out",
        max_backward,
        gradient(lambda x: x.max(1), saved="_ indices"),
        lambda m, n: call(x=T(m, n + 1), width=n + 1),
    ),
    "to a list": (
        "grad:in parts:in[] out:out[]",
        lambda grad, parts: list(grad.split([len(part) for part in parts])),
        gradient(lambda parts: torch.cat(parts)),
        lambda m, n: call(Out(), [T(m), T(n)]),
    ),
}


@pytest.mark.parametrize("kind", BACKWARD)
def test_a_gradient_is_that_of_the_rounded_saved_values(declare, kind):
    signature, compute, reference, sample = BACKWARD[kind]
    imitation = Imitation("Backward", signature, compute)
    declared = declare(
        "Backward", imitation, reference=reference, samples=[sample], ulps=1, scale=1e-3
    )
    check_results(declared)
    imitation.compute = lambda grad, *others: compute(grad * (1 + 2**-20), *others)
    with pytest.raises(AssertionError, match="elements are wrong"):
        check_results(declared)


def test_saved_statistics_may_have_their_own_dtype(declare):
    signature, compute, reference, sample = BACKWARD["from statistics"]
    declared = declare(
        "Backward",
        Imitation("Backward", signature, compute),
        reference=reference,
        samples=[sample],
        dtypes=(F16,),
        out_dtype={"mean": F32, "rstd": F32},
    )
    dtypes = [operand.dtype for operand in cases_of(declared)[0].arguments]
    assert dtypes == [F16, F16, F32, F32, F16, F16, F16, F16]


def add_to_each(x, scalars):
    scalars = torch.as_tensor(scalars, dtype=F64).expand(len(x))
    return [member + scalar for member, scalar in zip(x, scalars, strict=True)]


def foreach_adds(declare, name, scalar_kind, compute=add_to_each):
    def refuse(x, scalars, out):
        if [member.shape for member in out] != [member.shape for member in x]:
            return "out"
        count = (
            len(scalars) if isinstance(scalars, list) else math.prod(getattr(scalars, "shape", ()))
        )
        return "scalars" if count != (len(x) if name.endswith("List") else 1) else None

    return declare(
        "Adds",
        Imitation(name, f"x:in[] scalars:{scalar_kind} out:out[]", compute, refuse=refuse),
        foreach=forms(name, alpha=1),
        reference=lambda self, other, alpha: self + alpha * other,
        ulps=0,
        samples=[
            lambda m, n: call(T(m, n), 0.7, -1.5),
            lambda n: call(T(n, values=SPECIAL), 2, 1),
            lambda n: call(T(n, dtype=F16), 5, 1, out=Out(dtype=F32)),
        ],
    )


@pytest.mark.parametrize(
    ("name", "scalar_kind"),
    [
        ("ForeachAddScalarV2", "aclScalar*"),
        ("ForeachAddScalarList", "aclScalarList*"),
        ("ForeachAddScalar", "in"),
        ("ForeachAddScalarList", "in"),
    ],
)
def test_a_foreach_form_takes_its_scalar_in_any_way(declare, name, scalar_kind):
    declared = foreach_adds(declare, name, scalar_kind)
    check_results(declared)
    checks.results_past_32_bits(declared)
    valid = [case.arguments for case in cases_of(declared) if not case.failure]
    assert {x[0].dtype for x, _, _ in valid} == {F32, F16, BF16}
    assert {x == out for x, _, out in valid} == {False, True}
    assert max(most_elements(x) for x, _, _ in valid) >= THREADED_ELEMENTS


@pytest.mark.parametrize("scalar_kind", ["aclScalarList*", "in"])
@pytest.mark.parametrize(
    "wrong",
    [
        lambda x, scalars: add_to_each(x, scalars[0]),
        lambda x, scalars: add_to_each(x, [scalars[i % 128] for i in range(len(x))]),
        lambda x, scalars: add_to_each(
            x, [scalars[sum(m.numel() > 0 for m in x[:i])] for i in range(len(x))]
        ),
    ],
    ids=["one scalar", "a long list", "empty members"],
)
def test_a_foreach_form_that_mixes_up_its_members_fails(declare, scalar_kind, wrong):
    with pytest.raises(AssertionError, match=r"\[\d+\]: .* elements are wrong"):
        check_results(foreach_adds(declare, "ForeachAddScalarList", scalar_kind, wrong))


def test_a_foreach_form_must_refuse_lists_that_disagree(declare):
    declared = foreach_adds(declare, "ForeachAddScalarList", "aclScalarList*")
    declared.operator.refuse = None
    with pytest.raises(AssertionError, match="expected error 161002"):
        check_results(declared)


def test_a_foreach_form_may_have_several_lists_and_samples_from_opinfo(declare):
    def multiply(x, y):
        return [a * b for a, b in zip(x, y, strict=True)]

    def refuse(**lists):
        shapes = {name: [member.shape for member in members] for name, members in lists.items()}
        return next((name for name in lists if shapes[name] != shapes["x"]), None)

    imitation = Imitation(
        "ForeachMul", "x:in[] y:in[] out:out[]", multiply, (F32, I8, BOOL), refuse
    )
    check_results(
        declare("Mul", imitation, foreach=True, reference=torch.mul, samples=opinfo("mul"))
    )


def nonzero(declare):
    return declare(
        "Nonzero",
        Imitation("Nonzero", "self:in out:out", torch.nonzero),
        reference=torch.nonzero,
        largest=lambda self: (self.numel(), self.dim()),
        out_dtype=I64,
        values=lambda shape: torch.rand(shape) < 0.5,
        samples=[lambda m, n: call(T(m, n)), call(T(()))],
    )


def test_an_output_may_be_larger_than_its_result(declare):
    check_results(declared := nonzero(declare))
    checks.results_past_32_bits(declared)


def test_the_descriptor_must_get_the_true_shape(declare):
    declared = nonzero(declare)
    declared.operator.describe = lambda out, result: out
    with pytest.raises(AssertionError, match=r"out has shape \[\d+, 2\]; expected"):
        check_results(declared)


def test_nothing_may_be_written_past_the_true_shape(declare):
    declared = nonzero(declare)
    operator, describe = declared.operator, declared.operator.describe
    operator.compute = lambda x: F.pad(x.nonzero(), (0, 0, 0, int(not x.all())))
    operator.describe = lambda out, result: describe(out, result[: len(result) - 1])
    with pytest.raises(AssertionError, match="stray write"):
        check_results(declared)


def peer_of(declared):
    workload = workload_of(declared, F32)
    with workload.case.placed(FencedBuffer) as (arguments, buffers):
        workload.case.run(arguments)
        workload.case.verify(buffers)
        return workload.peer(buffers)


@pytest.mark.parametrize(
    ("peer", "message"), [(torch.neg, "differs"), (lambda self: self.double().abs(), "FP64")]
)
def test_a_peer_must_do_the_same_job(declare, peer, message):
    declared = declare("Abs", reference=torch.abs, peer=peer, samples=[lambda n: call(T(n))])
    with pytest.raises((AssertionError, ValueError), match=message):
        peer_of(declared)


def test_the_peer_of_a_backward_operator_is_the_backward_pass_alone(declare):
    seen = []

    def forward(x):
        seen.append(x.dtype)
        return x.tanh()

    signature, compute, _, sample = BACKWARD["from the result"]
    imitation = Imitation("Backward", signature, compute)
    reference = gradient(forward, saved="output")
    peer = peer_of(declare("Backward", imitation, reference=reference, samples=[sample], scale=1))
    assert seen.pop() == F32
    seen.clear()
    assert torch.equal(peer(), peer())
    assert not seen


def test_lists_and_true_shapes_have_peers_too(declare):
    assert len(peer_of(foreach_adds(declare, "ForeachAddScalarList", "aclScalarList*"))()) > 1
    assert peer_of(nonzero(declare))().dtype == I64
