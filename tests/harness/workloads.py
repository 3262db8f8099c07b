"""A record as a benchmark: one large call, and the same job in PyTorch."""

import math
from dataclasses import dataclass, replace
from itertools import chain

import torch

from .binding import Binding, is_output
from .cases import Case
from .draws import Draw, Template, most_elements
from .dtypes import C128, F32, F64, dtype_name, wide_dtype
from .foreach import Lists, patterns
from .functions import members
from .operands import Operand
from .records import allowed_dtypes
from .suite import draws_of, seeded, stretched_from_opinfo, written_with_sizes

_ELEMENTS = 1 << 20
# The parameters of a small network: matrices of several sizes, each with its bias.
_LIST_SHAPES = [s for n in (64, 128, 256, 512) for s in ((n, 3 * n), (3 * n,))]


@dataclass
class Workload:
    case: Case
    bindings: list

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

    def peer(self, buffers):
        """PyTorch's route, once its results are found to be those that the buffers hold."""
        routes = [_peer(binding, buffers) for binding in self.bindings]
        return routes[0] if len(routes) == 1 else lambda: [route() for route in routes]


def dtype_to_time(record, wanted=None):
    """By default FP32, or else the record's first. None if it lacks the one that is wanted."""
    allowed = allowed_dtypes(record.operator.parameters)
    dtypes = [dtype for dtype in record.dtypes_under_test() if dtype in allowed]
    dtypes.sort(key=lambda dtype: dtype != F32)
    return next((dtype for dtype in dtypes if wanted in (None, dtype)), None)


def workload_of(record, dtype):
    record, rng = replace(record, dtypes=(dtype,)), seeded(record)
    if record.is_foreach_form:
        pattern = next(p for p in patterns(record, draws_of(record, rng)) if p.dtype == dtype)
        lists = Lists(record, replace(pattern, scrambled=False), _LIST_SHAPES, rng)
        return Workload(lists.case(), lists.members)
    big = [Template.of(record.big)] if record.big else []
    templates = chain(written_with_sizes(record), big, stretched_from_opinfo(record, rng))
    for template in [Template.of(record.timed)] if record.timed else templates:
        if binding := _grown(record, template, dtype):
            return Workload(binding.case(), [binding])
    raise ValueError("no sample grows large in this dtype; give `timed`")


def _grown(record, template, dtype):
    """Doubles the sizes until an operand is large. It may be an output, so the reference runs."""
    for power in range(1, _ELEMENTS.bit_length()):
        sample = template.at_size(dtype, 1 << power)
        if sample.failure or sample.settings or dtype not in (sample.dtypes or [dtype]):
            return None
        binding = Binding(record, Draw(sample, dtype), None)
        given = (member for a in binding.arguments.values() for member in members(a))
        largest = most_elements(member for member in given if isinstance(member, Operand))
        if largest >= _ELEMENTS or not template.sizes:
            return binding
    return None


def _peer(binding, buffers):
    compute, inputs = binding.peer()
    owners = {tensor.untyped_storage().data_ptr(): operand for operand, tensor in inputs.items()}
    dtypes = {operand.dtype for operand in buffers}
    copies, codes = {}, set()
    for name, operand, result in binding.by_output(compute()):
        if result.dtype in (F64, C128) and not dtypes & {F64, C128}:
            raise ValueError("the reference works in FP64; give `peer`")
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

    return compute_and_copy if copies else compute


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
