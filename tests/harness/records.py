"""What `record` declares."""

import runpy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import foothill

from .dtypes import F32, torch_dtypes

ABS = "the reference, on absolute values"

declared = []


@dataclass(frozen=True, eq=False)
class Record:
    """Samples are written for `name`; `tested` is that operator, or its in-place or foreach form.

    Only a foreach form has `dropped`: the values of the parameters that it lacks.
    """

    name: str
    tested: str
    reference: Callable
    samples: list
    dtypes: tuple = ()
    out_dtype: object = None
    values: object = None
    ulps: object = 4
    scale: object = None
    quantised: bool = False
    alias: str = ""
    nonzero: str = ""
    largest: object = None
    big: object = None
    timed: object = None
    peer: Callable | None = None
    dropped: dict | None = None

    @property
    def is_foreach_form(self):
        return self.dropped is not None

    @property
    def is_in_place_form(self):
        return self.tested != self.name and not self.is_foreach_form

    @property
    def operator(self):
        return getattr(foothill.ops, self.tested)

    @cached_property
    def parameters(self):
        first, *others = getattr(foothill.ops, self.name).parameters
        if self.name.startswith("Inplace"):  # Its target is given like an input, even if unread.
            first = replace(first, rule=replace(first.rule, read=True))
        return (first, *others)

    def dtypes_under_test(self):
        return self.dtypes or allowed_dtypes(self.parameters)


def allowed_dtypes(parameters):
    """Those of the first tensor, FP32 first."""
    rule = next(parameter.rule for parameter in parameters if parameter.rule)
    return sorted(torch_dtypes(rule.dtypes), key=lambda dtype: dtype != F32)


def forms(names, **dropped):
    """Foreach forms that lack these parameters of the base operator."""
    return dict.fromkeys(names.split(), dropped)


def record(name, *, samples, inplace=False, foreach="", **options):
    samples = [s for item in samples for s in (item if isinstance(item, list) else [item])]
    base = Record(name, name, samples=samples, **options)
    declared.append(base)
    if inplace:
        declared.append(replace(base, tested=f"Inplace{name}" if inplace is True else inplace))
    if not isinstance(foreach, dict):
        foreach = forms(f"Foreach{name}" if foreach is True else foreach or "")
    declared.extend(replace(base, tested=form, dropped=lacks) for form, lacks in foreach.items())


def all_records():
    declared.clear()
    for path in sorted(Path(__file__).parent.parent.glob("ops/*/[!_]*.py")):
        runpy.run_path(str(path))
    return list(declared)
