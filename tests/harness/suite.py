"""Gathers all the cases of a record."""

import random
from functools import lru_cache
from itertools import chain

import torch

from .binding import Binding
from .draws import Draw, Template
from .foreach import foreach_cases
from .opinfos import OpInfoSamples


def seeded(record):
    """Seeds PyTorch too, so that a record's cases are the same on every run, in any order."""
    rng = random.Random(record.tested)
    torch.default_generator.manual_seed(rng.getrandbits(32))
    return rng


def draws_of(record, rng):
    sources = [s if isinstance(s, OpInfoSamples) else Template.of(s) for s in record.samples]
    return [draw for source in sources for draw in source.draws(record, rng)]


def written_with_sizes(record):
    templates = [Template.of(s) for s in record.samples if not isinstance(s, OpInfoSamples)]
    return [template for template in templates if template.sizes]


def stretched_from_opinfo(record, rng):
    for source in (s for s in record.samples if isinstance(s, OpInfoSamples)):
        for template in map(Template.of, source.stretchings(record)):
            (dtype,) = template.dtypes(record)
            try:
                Binding(record, Draw(template.at_size(dtype, 2), dtype), rng).expectations()
            except (AssertionError, IndexError, RuntimeError, ValueError):
                continue
            yield template


def _threaded_draws(record, rng):
    """One large sample, dense in its first dtype and scrambled in another."""
    templates = chain(written_with_sizes(record), stretched_from_opinfo(record, rng))
    for template in [Template.of(record.big)] if record.big else templates:
        first, *others = template.dtypes(record)
        if (sample := template.threaded(first)) and not sample.failure:
            second = rng.choice(others or [first])
            return [Draw(sample, first), Draw(template.threaded(second), second, scrambled=True)]
    raise ValueError(f"{record.name}: no sample grows large enough to be threaded; give `big`")


@lru_cache(maxsize=1)
def cases_of(record):
    rng = seeded(record)
    draws = draws_of(record, rng)
    if record.is_foreach_form:
        return foreach_cases(record, draws, rng)
    cases = []
    for draw in [*draws, *_threaded_draws(record, rng)]:
        binding = Binding(record, draw, rng)
        if record.is_in_place_form:
            cases += filter(None, [binding.in_place_case()])
            continue
        cases.append(binding.case())
        if record.alias and not draw.sample.failure and rng.random() < 0.5:
            aliased = Binding(record, draw, rng)
            if aliased.overwrite(rng.choice(record.alias.split())):
                cases.append(aliased.case())
    assert any(not case.failure for case in cases), f"no sample fits {record.tested}"
    return cases
