"""How a written sample becomes calls with definite sizes, choices and dtypes."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from .samples import Sample

# Either side of each vector width, and of twice and four times it.
TAIL_SIZES = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 63, 64, 65, 100, 129, 257)
THREADED_ELEMENTS = 1 << 18
_MOST_ELEMENTS = 20_000


@dataclass(frozen=True)
class Draw:
    sample: Sample
    dtype: object
    scrambled: bool = False


@dataclass
class Template:
    """A sample, seen as a function of its sizes, its choices and the dtype."""

    make: Callable
    sizes: list = field(default_factory=list)
    choices: dict = field(default_factory=dict)
    takes_dtype: bool = False

    @classmethod
    def of(cls, sample):
        template = cls(sample if callable(sample) else lambda: sample)
        for name, parameter in inspect.signature(template.make).parameters.items():
            if isinstance(parameter.default, tuple | list | range):
                template.choices[name] = list(parameter.default)
            elif parameter.default is not parameter.empty:
                continue
            elif name == "dtype":
                template.takes_dtype = True
            else:
                template.sizes.append(name)
        return template

    def dtypes(self, record):
        defaults = record.dtypes_under_test()
        probe = self.at_size(defaults[0], 2)
        varies = self.takes_dtype or any(tensor.dtype is None for tensor in probe.tensors())
        return probe.dtypes or (defaults if varies and not probe.failure else defaults[:1])

    def draws(self, record, rng):
        """For each dtype, dense and scrambled; then with each size set to 0."""
        dtypes = self.dtypes(record)
        turns = max((len(values) for values in self.choices.values()), default=1)
        turns = max(turns, 6 // len(dtypes) if self.sizes else 0, 2)
        for dtype in dtypes:
            for values in self.choices.values():
                rng.shuffle(values)
            for turn in range(turns):
                yield Draw(self._with_random_sizes(dtype, turn, rng), dtype, turn % 2 == 1)
        for size in self.sizes:
            dtype = rng.choice(dtypes)
            sample = self._with_random_sizes(dtype, 0, rng, zeroed=size)
            if size not in record.nonzero.split() and not sample.failure:
                yield Draw(sample, dtype, rng.random() < 0.5)

    def at_size(self, dtype, size):
        return self._fill(dtype, [size] * len(self.sizes))

    def threaded(self, dtype):
        """Grown until its work is shared among threads, if it can be."""
        size = 3
        while size < 2 * THREADED_ELEMENTS:
            sample = self.at_size(dtype, size)
            if not self.sizes or most_elements(sample.tensors()) >= THREADED_ELEMENTS:
                return sample
            size += size // 8 + 1
        return None

    def _fill(self, dtype, sizes, turn=0):
        chosen = {name: values[turn % len(values)] for name, values in self.choices.items()}
        chosen |= {"dtype": dtype} if self.takes_dtype else {}
        return self.make(**dict(zip(self.sizes, sizes, strict=True)), **chosen)

    def _with_random_sizes(self, dtype, turn, rng, zeroed=None):
        sizes = [0 if name == zeroed else rng.choice(TAIL_SIZES) for name in self.sizes]
        while most_elements((sample := self._fill(dtype, sizes, turn)).tensors()) > _MOST_ELEMENTS:
            shrinkable = [index for index, size in enumerate(sizes) if size > 1]
            if not shrinkable:
                break
            index = rng.choice(shrinkable)
            sizes[index] = (sizes[index] + 1) // 2
        return sample


def most_elements(tensors):
    return max((math.prod(tensor.shape or ()) for tensor in tensors), default=0)
