"""Compares a result with its reference, element by element."""

from dataclasses import dataclass

import numpy as np
import torch

from .dtypes import F32, F64, I64, rounded

_EXPONENT_BITS = 0x7FF << 52


@dataclass(frozen=True)
class Expectation:
    """`arithmetic` is the type whose epsilon `ulps` counts.

    With `leading`, the values fill only the start of the output, and give its true shape.
    """

    values: torch.Tensor
    ulps: float | torch.Tensor = 0
    scale: float | torch.Tensor | None = None
    arithmetic: torch.dtype = F32
    leading: bool = False
    quantised: bool = False

    @property
    def count(self):
        return self.values.numel() if self.leading else None

    def mismatch(self, got, dtype):
        """Describes the first wrong element, if there is one."""
        got = got.reshape(self.values.shape)
        is_code = self.quantised and self.values.is_floating_point() and not got.is_floating_point()
        nearest = rounded(self.values.round() if is_code else self.values, dtype)
        if torch.equal(got, nearest):
            return None
        places = (got != nearest).reshape(-1).nonzero().squeeze(1)
        got, nearest = got.take(places), nearest.take(places)
        if dtype.is_floating_point or dtype.is_complex or is_code:
            got = got.double() if is_code else got
            want = self.values.take(places).to(got.dtype)
            error, bound = (got - want).abs(), self._bound(want, places, dtype)
            wrong = ~(error.isfinite() & (error <= bound) | got.isnan() & nearest.isnan())
        else:
            want, bound, wrong = nearest, torch.zeros(len(got)), got != nearest
        if not wrong.any():
            return None
        first = wrong.nonzero()[0]
        where = [int(index) for index in np.unravel_index(int(places[first]), self.values.shape)]
        return (
            f"{int(wrong.sum())} of {self.values.numel()} elements are wrong; at {where}, "
            f"got {got[first].item()!r} for {want[first].item()!r} +- {bound[first].item():.3g}"
        )

    def _bound(self, want, places, dtype):
        def at_places(option):
            if not isinstance(option, torch.Tensor):
                return torch.tensor(option, dtype=F64)
            return option.expand(self.values.shape).take(places)

        magnitude, working = want.abs(), torch.finfo(self.arithmetic)
        scale = magnitude
        if self.scale is not None:
            scale = torch.fmax(scale, at_places(self.scale).abs())
        drift = at_places(self.ulps) * working.eps * scale.clamp(min=working.tiny)
        return drift + _half_ulp(magnitude + drift, dtype)


def _half_ulp(magnitude, dtype):
    if not (dtype.is_floating_point or dtype.is_complex):
        return 0.5
    info = torch.finfo(dtype)
    binade = (magnitude.clamp(min=info.tiny).view(I64) & _EXPONENT_BITS).view(F64)
    return binade * info.eps * (0.75 if dtype.is_complex else 0.5)  # Two parts each round.
