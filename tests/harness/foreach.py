"""Cases for a foreach form: each member of its lists is a call of the base operator."""

from dataclasses import replace

import torch

from .binding import Binding, is_output, named_arguments
from .cases import Case
from .draws import TAIL_SIZES, THREADED_ELEMENTS, Draw
from .dtypes import F32, F64, I64, rounded, torch_dtype
from .operands import Operand, choose_layout
from .records import allowed_dtypes
from .samples import INVALID, Failure, Out, Same, T, data

_LONG_LIST = 131
_EMPTY_SHAPES = ((0,), (3, 0), (0, 2, 5))


def foreach_cases(record, draws, rng):
    first, *others = found = patterns(record, draws)
    cases = [
        Lists(record, pattern, _short_list(rng), rng, alias=rng.random() < 0.5).case()
        for pattern in [*found, *found[:4]]
    ]
    long_list = [rng.choice(((), (0,), (rng.choice(TAIL_SIZES),))) for _ in range(_LONG_LIST)]
    threaded = [(5,), (THREADED_ELEMENTS + 77,), (0,), (129, 65), *[(3001,)] * 3]
    last = replace(rng.choice(others or [first]), scrambled=True)
    for pattern, shapes, alias in (
        (first, [(7,), (3, 5), ()], False),
        (first, [(0,), (4, 9), (2, 0), (33,), (0,)], True),
        (first, _EMPTY_SHAPES, False),
        (first, long_list, False),
        (first, threaded, False),
        (last, threaded, True),
    ):
        cases.append(Lists(record, pattern, shapes, rng, alias=alias).case())
    return cases + list(_disagreeing(Lists(record, first, [(2, 3), (4,), (5, 2)], rng).case()))


def patterns(record, draws):
    """The base's draws that could be a member, at any shape; one for each kind of values."""
    allowed, found = allowed_dtypes(record.operator.parameters), {}
    for draw in draws:
        sample, tensors = draw.sample, draw.sample.tensors()
        is_plain = not (sample.failure or sample.settings or "reference" in sample.judgement)
        is_uniform = len({tensor.shape for tensor in tensors} - {None}) == 1 and all(
            tensor.dtype in (None, draw.dtype) and tensor.strides is tensor.order is None
            for tensor in tensors
        )
        named = named_arguments(record, sample) | record.dropped
        is_aliased = any(isinstance(argument, Same) for argument in named.values())
        if is_plain and is_uniform and not is_aliased and draw.dtype in allowed:
            pattern = replace(draw, sample=replace(sample, args=(), kwargs=named))
            found.setdefault((draw.dtype, *map(_kind, named.values())), pattern)
    assert found, f"no sample fits {record.tested}: its tensors need one shape and one dtype"
    return list(found.values())


def _kind(argument):
    if not isinstance(argument, T):
        return repr(argument)
    return getattr(argument.values, "__code__", argument.values)  # Closures of one function agree.


class Lists:
    """One call of a foreach form. `members` are the bindings of the base operator."""

    def __init__(self, record, pattern, shapes, rng, alias=False):
        self._record, self._dtype = record, pattern.dtype
        kept = [p for p in record.parameters if p.name not in record.dropped]
        form = record.operator.parameters
        assert len(kept) == len(form), (
            f"{record.tested} takes {[p.name for p in form]}, but {record.name} has "
            f"{[p.name for p in kept]}; give the values of those it lacks to `forms`"
        )
        self._pairs = list(zip(kept, form, strict=True))
        self._scalars = {
            base.name: self._scalars_for(
                own, pattern.sample.kwargs.get(base.name), len(shapes), rng
            )
            for base, own in self._pairs
            if not base.rule and own.c_type in ("aclTensor*", "aclScalarList*")
        }
        self.members = []
        for index, shape in enumerate(shapes):
            sample = pattern.sample.reshaped(lambda _, shape=shape: shape)
            scalars = {name: values[index] for name, values in self._scalars.items()}
            sample = replace(sample, kwargs=sample.kwargs | scalars)
            self.members.append(Binding(record, Draw(sample, self._dtype, pattern.scrambled), rng))
        first_input = next(p.name for p in kept if p.rule)
        if alias and any(map(is_output, kept)):
            for member in self.members:
                member.overwrite(first_input)

    def case(self):
        expected = {o: e for member in self.members for o, e in member.expectations().items()}
        return Case(self._record.operator, [self._argument(*p) for p in self._pairs], expected)

    def _is_per_member(self, parameter):
        return parameter.c_type == "aclScalarList*" or self._record.tested.endswith("ScalarList")

    def _scalars_for(self, parameter, value, count, rng):
        """One for each member, as the operator will read it."""
        values = [value.item() if isinstance(value, torch.Tensor) else value] * count
        if self._is_per_member(parameter):
            values[1:] = [_varied(value, rng) for value in values[1:]]
        if parameter.rule:
            values = rounded(_wide(values), self._scalar_dtype(parameter)).tolist()
        return values

    def _scalar_dtype(self, parameter):
        allowed = [torch_dtype(dtype) for dtype in parameter.rule.dtypes]
        wider = (F32, F64) if self._dtype.is_floating_point else (I64,)
        return next(dtype for dtype in (self._dtype, *wider, *allowed) if dtype in allowed)

    def _argument(self, base, own):
        arguments = [member.arguments[base.name] for member in self.members]
        if base.name not in self._scalars:
            return arguments if own.c_type == "aclTensorList*" else arguments[0]
        if own.c_type == "aclScalarList*":
            return arguments
        values = _wide(arguments if self._is_per_member(own) else arguments[0])
        values = values if 0 in own.rule.ranks else torch.atleast_1d(values)
        return _dense(self._scalar_dtype(own), values)


def _varied(value, rng):
    """Members must differ, or using another's scalar would go unnoticed."""
    return rng.random() < 0.5 if isinstance(value, bool) else value + rng.randrange(4)


def _wide(numbers):
    return data(numbers).values(())


def _dense(dtype, values, written=False):
    layout = choose_layout(Out(), values.shape, None, may_broadcast=False)
    return Operand(dtype, values.shape, layout, Out().format, values, written=written)


def _short_list(rng):
    def shape():
        if rng.random() < 0.15:
            return rng.choice(_EMPTY_SHAPES)
        outer = [rng.randint(1, 5) for _ in range(rng.randrange(3))]
        return (*outer, rng.choice(TAIL_SIZES))

    return [shape() for _ in range(rng.randint(1, 4))]


def _disagreeing(case):
    """Calls in which a later list is one short, or has a member of another shape."""
    lists = [i for i, p in enumerate(case.operator.parameters) if p.c_type == "aclTensorList*"]
    for position, parameter in enumerate(case.operator.parameters):
        argument, spoilt = case.arguments[position], []
        if parameter.c_type == "aclScalarList*" or position in lists[1:]:
            spoilt.append(argument[:-1])
        if position in lists[1:]:
            last = argument[-1]
            spoilt.append([*argument[:-1], _dense(last.dtype, torch.ones(3, 7), last.written)])
        if parameter.c_type == "aclTensor*":
            spoilt.append(_dense(argument.dtype, torch.ones(2)))
        for bad in spoilt:
            arguments = [*case.arguments[:position], bad, *case.arguments[position + 1 :]]
            failure = Failure(INVALID, parameter.name, in_phase_1=True)
            yield Case(case.operator, arguments, {}, failure=failure)
