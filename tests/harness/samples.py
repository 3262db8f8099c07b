"""The words in which a record describes calls. Nothing here holds memory or runs anything."""

import copy
from dataclasses import dataclass, field, replace

import torch

from .functions import each, members

NULLPTR, INVALID, FAULT = 161001, 161002, 507035
SPECIAL = "special values"


class T:
    """A tensor that the operator reads."""

    def __init__(
        self, *shape, dtype=None, values=None, order=None, strides=None, offset=0, format=2
    ):
        if len(shape) == 1 and not isinstance(shape[0], int):
            shape = shape[0]
        self.shape = tuple(shape)
        self.dtype, self.values = dtype, values
        self.order, self.strides, self.offset, self.format = order, strides, offset, format

    def reshaped(self, shape):
        """Another tensor, with values of the same kind."""
        other = copy.copy(self)
        other.shape = tuple(shape)
        return other


class Data(T):
    """A tensor with given values."""

    def reshaped(self, shape):
        """Random values that span the same range, which is the best guess at their domain."""
        values = self.values(self.shape)
        parts = (torch.view_as_real(values) if values.is_complex() else values).double()
        finite = parts[parts.isfinite()]
        if finite.numel() == 0:
            return T(tuple(shape), dtype=self.dtype)
        is_integer = not (values.is_floating_point() or values.is_complex())
        span = finite.min().item(), finite.max().item() + is_integer
        return T(tuple(shape), dtype=self.dtype, values=span)


class Out(T):
    """A tensor that the operator only writes. `Out()` has the reference's shape; `Out(())` none."""

    def __init__(self, *shape, **options):
        super().__init__(*shape, **options)
        if not shape:
            self.shape = None


@dataclass(frozen=True)
class Same:
    """An output that is exactly the same view as the named input."""

    name: str


def data(values, dtype=None, **layout):
    if not isinstance(values, torch.Tensor):
        wide = {torch.float32: torch.float64, torch.complex64: torch.complex128}
        values = torch.tensor(values, dtype=wide.get(torch.tensor(values).dtype))
    return Data(values.shape, dtype=dtype, values=lambda shape: values, **layout)


def scalar(value, dtype):
    return torch.tensor(value, dtype=dtype)


@dataclass(frozen=True)
class Failure:
    code: int
    text: str
    in_phase_1: bool


@dataclass(frozen=True)
class Sample:
    args: tuple
    kwargs: dict
    dtypes: tuple = ()
    settings: dict = field(default_factory=dict)
    judgement: dict = field(default_factory=dict)
    failure: Failure | None = None

    def on(self, *dtypes):
        return replace(self, dtypes=dtypes)

    def under(self, **settings):
        return replace(self, settings=self.settings | settings)

    def judged(self, **options):
        return replace(self, judgement=self.judgement | options)

    def gives(self, *outputs):
        results = [values if values is None else data(values).values(()) for values in outputs]
        return self.judged(reference=lambda: tuple(results), scale=None)

    def rejected(self, text, code=INVALID):
        return replace(self, failure=Failure(code, text, in_phase_1=True))

    def faults(self, text):
        return replace(self, failure=Failure(FAULT, text, in_phase_1=False))

    def tensors(self):
        arguments = (*self.args, *self.kwargs.values())
        return [member for a in arguments for member in members(a) if isinstance(member, T)]

    def reshaped(self, change):
        """With a function applied to the shape of each tensor."""

        def changed(argument):
            has_shape = isinstance(argument, T) and argument.shape is not None
            return argument.reshaped(change(argument.shape)) if has_shape else argument

        args = tuple(each(changed, argument) for argument in self.args)
        kwargs = {name: each(changed, argument) for name, argument in self.kwargs.items()}
        return replace(self, args=args, kwargs=kwargs)


def call(*args, **kwargs):
    return Sample(args, kwargs)
