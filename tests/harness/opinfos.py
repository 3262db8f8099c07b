"""Samples from OpInfo, the records with which PyTorch tests its own operators."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import torch

from .draws import Draw, most_elements
from .samples import call, data

_LEAST_FOR_A_DTYPE = 4


def opinfo(name, adapt=call):
    return [OpInfoSamples(name, adapt)]


def listed(axes):
    """An int array, from what PyTorch takes for one: None, a number or a sequence."""
    return [] if axes is None else [axes] if isinstance(axes, int) else axes


@dataclass(frozen=True)
class OpInfoSamples:
    name: str
    adapt: Callable

    def draws(self, record, rng):
        """Every sample in the first dtype, and about as many again shared among the others."""
        first, *others = self._dtypes(record)
        chosen = [(sample, first) for sample in self._samples(first)]
        share = max(_LEAST_FOR_A_DTYPE, len(chosen) // max(len(others), 1))
        for dtype in others:
            samples = self._samples(dtype)
            chosen += [(sample, dtype) for sample in rng.sample(samples, min(share, len(samples)))]
        assert chosen, f"{record.name} takes none of the samples of {self.name}"
        return [Draw(sample, dtype, rng.random() < 0.5) for sample, dtype in chosen]

    def stretchings(self, record):
        """Guesses at written samples with one size. Only the reference can tell a valid one."""
        dtype = self._dtypes(record)[0]
        samples = [sample.on(dtype) for sample in self._samples(dtype) if not sample.failure]
        samples.sort(key=lambda sample: -most_elements(sample.tensors()))
        for sample in samples:
            shapes = [tensor.shape for tensor in sample.tensors() if tensor.shape]
            if shapes and not any(0 in shape for shape in shapes):
                yield partial(_along_every_axis, sample)
                yield partial(_along_the_batch, sample, shapes[0])

    def _dtypes(self, record):
        supported = _find(self.name).supported_dtypes("cpu")
        dtypes = [dtype for dtype in record.dtypes_under_test() if dtype in supported]
        assert dtypes, f"PyTorch's {self.name} has none of the dtypes of {record.name}"
        return dtypes

    def _samples(self, dtype):
        info = _find(self.name)
        extra = {"dtype": dtype} if "dtype" in inspect.signature(self.adapt).parameters else {}
        samples = []
        # Not `sample_inputs`, which resets every generator before each sample.
        for given in info.sample_inputs_func(info, "cpu", dtype, False):
            named = {name: _translated(value) for name, value in given.kwargs.items()}
            samples.append(self.adapt(*_translated((given.input, *given.args)), **extra | named))
        return [s for s in samples if s is not None and dtype in (s.dtypes or [dtype])]


def _translated(value):
    if isinstance(value, list | tuple):
        return [_translated(member) for member in value]
    return data(value, value.dtype) if isinstance(value, torch.Tensor) else value


def _along_every_axis(sample, factor):
    return sample.reshaped(lambda shape: [1 if e == 1 else e * factor for e in shape])


def _along_the_batch(sample, first, factor):
    def stretched(shape):
        is_batched = len(shape) == len(first) and shape[0] == first[0]
        return (shape[0] * factor, *shape[1:]) if is_batched else shape

    return sample.reshaped(stretched)


@cache
def _database():
    """Imported late, since it takes seconds, and so that it draws none of a record's numbers."""
    with torch.random.fork_rng(devices=[]):
        from torch.testing._internal import common_methods_invocations
    return {info.full_name: info for info in common_methods_invocations.op_db}


def _find(name):
    if name not in _database():
        similar = [other for other in _database() if name.rpartition(".")[2] in other]
        raise LookupError(f"PyTorch has no OpInfo named {name!r}; similar: {similar}")
    return _database()[name]
