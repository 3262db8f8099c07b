"""A record as a benchmark: one large call, and the same job in PyTorch."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from itertools import chain

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .binding import Binding, is_output
from .draws import Draw, Template, most_elements
from .dtypes import C128, F16, F32, F64, dtype_name, wide_dtype
from .foreach import Lists, patterns
from .functions import each, members
from .operands import Operand
from .records import allowed_dtypes
from .suite import draws_of, seeded, stretched_from_opinfo, written_with_sizes

_ELEMENTS = 1 << 20
_FEW_ELEMENTS = 1 << 15
_MOST_DOUBLINGS = 8
# The parameters of a small network: matrices of several sizes, each with its bias.
_LIST_SHAPES = [s for n in (64, 128, 256, 512) for s in ((n, 3 * n), (3 * n,))]
_NO_WORK = (torch.ops.aten._unsafe_view, torch.ops.aten.empty, torch.ops.aten.empty_like)


class NoPeerError(ValueError):
    """There is no fair race to run."""


@dataclass
class Peer:
    """PyTorch's route, and the number of its kernels that one call of the base operator takes."""

    run: Callable
    kernels: int

    def __call__(self):
        return self.run()


@dataclass
class Workload:
    bindings: list
    make_case: Callable

    @cached_property
    def case(self):
        return self.make_case()

    @property
    def operands(self):
        arguments = chain.from_iterable(binding.arguments.values() for binding in self.bindings)
        return [m for argument in arguments for m in members(argument) if isinstance(m, Operand)]

    @property
    def summary(self):
        """The first few arguments, with a shape for each tensor."""
        if len(self.bindings) > 1:
            return f"lists of {len(self.bindings)}"

        def show(argument):
            if isinstance(argument, Operand):
                return "x".join(map(str, argument.shape)) or "()"
            if isinstance(argument, list | tuple):
                return f"[{','.join(map(show, argument))}]"
            return dtype_name(argument)

        pairs = zip(self.case.operator.parameters, self.case.arguments, strict=True)
        return " ".join([show(a) for p, a in pairs if a is not None and not is_output(p)][:3])

    @property
    def size_in_bytes(self):
        return sum(operand.data_bytes for operand in self.operands)

    def peer(self, buffers):
        """PyTorch's route, once its results are found to be those that the buffers hold."""
        first, *others = peers = [_peer(binding, buffers) for binding in self.bindings]
        return replace(first, run=lambda: [peer.run() for peer in peers]) if others else first


def dtype_to_time(record, wanted=None):
    """By default FP32, or else the record's first. None if it lacks the one that is wanted."""
    dtypes = list(record.dtypes_under_test())
    if record.is_foreach_form:
        dtypes = [dtype for dtype in dtypes if dtype in allowed_dtypes(record.operator.parameters)]
    dtypes.sort(key=lambda dtype: dtype != F32)
    return next((dtype for dtype in dtypes if wanted in (None, dtype)), None)


def through_fp32(function):
    """As a `peer`. On most CPUs, PyTorch's own FP16 products are a hundred times slower."""

    def widened(argument):
        return argument.float() if getattr(argument, "dtype", None) == F16 else argument

    @wraps(function)
    def run(**inputs):
        return function(**{name: each(widened, value) for name, value in inputs.items()})

    return run


def workload_of(record, dtype):
    if isinstance(record.timed, str):
        raise NoPeerError(record.timed)
    record, rng = replace(record, dtypes=(dtype,)), seeded(record)
    if record.is_foreach_form:
        return _lists(record, dtype, _LIST_SHAPES, rng)
    templates = [Template.of(record.timed)] if record.timed else _templates(record, rng)
    for template in templates:
        if grown := _grown(record, template, dtype, _ELEMENTS):
            return grown[-1]
    raise ValueError("no sample grows large in this dtype; give `timed`")


def tenfold(record, dtype):
    """A workload, and one with about ten times the bytes. None if no sample has sizes."""
    if isinstance(record.timed, str):
        raise NoPeerError(record.timed)
    record, rng = replace(record, dtypes=(dtype,)), seeded(record)
    if record.is_foreach_form:
        return [_lists(record, dtype, [(3000,)] * count, rng) for count in (10, 100)]
    for template in _templates(record, rng):
        grown = _grown(record, template, dtype, _FEW_ELEMENTS) if template.sizes else None
        if grown and len(grown) > 1:
            # A reference may hold the product of two sizes, though no operand does.
            grown = grown[:_MOST_DOUBLINGS] if len(template.sizes) > 1 else grown
            power = math.log2(grown[-1].size_in_bytes / grown[-2].size_in_bytes)
            size = round(2 ** len(grown) * 10 ** (1 / max(power, 1)))
            return grown[-1], _single(record, template.at_size(dtype, size), dtype)
    return None


def _templates(record, rng):
    given = [Template.of(sample) for sample in (record.timed, record.big) if sample]
    return chain(written_with_sizes(record), given, stretched_from_opinfo(record, rng))


def _lists(record, dtype, shapes, rng):
    pattern = next(p for p in patterns(record, draws_of(record, rng)) if p.dtype == dtype)
    lists = Lists(record, replace(pattern, scrambled=False), shapes, rng)
    return Workload(lists.members, lists.case)


def _single(record, sample, dtype):
    binding = Binding(record, Draw(sample, dtype), None)
    return Workload([binding], binding.case)


def _grown(record, template, dtype, elements):
    """At sizes 2, 4, 8... until an operand is large. It may be an output, so the reference runs."""
    grown = []
    for power in range(1, _ELEMENTS.bit_length()):
        sample = template.at_size(dtype, 1 << power)
        if sample.failure or sample.settings or dtype not in (sample.dtypes or [dtype]):
            return None
        grown.append(_single(record, sample, dtype))
        if most_elements(grown[-1].operands) >= elements or not template.sizes:
            return grown
    return None


class _KernelCount(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.count += not (function.is_view or function.overloadpacket in _NO_WORK)
        return function(*args, **(kwargs or {}))


def _peer(binding, buffers):
    compute, inputs = binding.peer()
    owners = {tensor.untyped_storage().data_ptr(): operand for operand, tensor in inputs.items()}
    dtypes = {operand.dtype for operand in buffers}
    copies, codes = {}, set()
    with _KernelCount() as kernels:
        results = compute()
    for name, operand, result in binding.by_output(results):
        if result.dtype in (F64, C128) and not dtypes & {F64, C128}:
            raise NoPeerError("the reference works in FP64, and the record gives no `peer`")
        if (
            binding.is_quantised
            and result.is_floating_point()
            and not operand.dtype.is_floating_point
        ):
            codes.add(operand)
        _check_agreement(name, operand, buffers[operand].read(), result, operand in codes)
        # A view of an input is no result yet, unless it is the input that is to be updated.
        is_view = owners.get(result.untyped_storage().data_ptr(), operand) is not operand
        if is_view or result.dtype != operand.dtype or 0 in result.stride():
            copies[operand] = torch.empty(result.shape, dtype=operand.dtype)

    def compute_and_copy():
        for _, operand, result in binding.by_output(compute()):
            if operand in copies:
                copies[operand].copy_(result.round() if operand in codes else result)

    return Peer(compute_and_copy if copies else compute, kernels.count + len(copies))


def _check_agreement(name, operand, content, result, is_code):
    """Loosely, for PyTorch rounds as it goes. Foothill's result is held to the record's bound."""
    ours = operand.values(content, result.numel())
    theirs = result.detach().to(operand.dtype).to(wide_dtype(operand.dtype)).reshape(-1)
    if ours.is_floating_point() or ours.is_complex():
        size = ours.abs().nan_to_num(0, 0, 0).max().item() if ours.numel() else 0
        slack = math.sqrt(torch.finfo(operand.dtype).eps)
        agree = torch.allclose(theirs, ours, slack, slack * size, equal_nan=True)
    elif is_code:
        agree = bool(((result.reshape(-1) - ours).abs() <= 2).all())
    else:
        agree = torch.equal(theirs, ours)
    assert agree, f"PyTorch's {name} differs from Foothill's"
