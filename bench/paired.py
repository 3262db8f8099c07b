"""Tells small differences between two routes on a noisy machine.

The routes take short turns side by side, so that what disturbs one disturbs the other. The median
of the pairs' ratios then ignores the pairs that were disturbed unequally.
"""

import math
import random
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

SLOWER = 1.05
_PRECISION = 0.01
_LEAST_PAIRS = 16
_SECONDS, _SECONDS_IF_IN_DOUBT = 3, 30
_DEVIATIONS = 2.58  # for 99% confidence

Pair = tuple[float, float]
T = TypeVar("T")


@dataclass(frozen=True)
class Comparison:
    """Median times, and the median ratio, which is from `low` to `high` with 99% confidence."""

    ours: float
    theirs: float
    ratio: float
    low: float
    high: float

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> "Comparison":
        ours, theirs = zip(*pairs, strict=True)
        ratios = sorted(a / b for a, b in zip(ours, theirs, strict=True))
        # The count of ratios below the true median is binomial, whatever the noise is like.
        rank = max(0, math.floor((len(ratios) - _DEVIATIONS * math.sqrt(len(ratios))) / 2) - 1)
        return cls(median(ours), median(theirs), median(ratios), ratios[rank], ratios[-1 - rank])

    @property
    def in_doubt(self) -> bool:
        return self.high > SLOWER and (self.low <= SLOWER or self.high > self.low * SLOWER**2)


def in_turns(first: Callable[[], float], second: Callable[[], float]) -> Pair:
    """The better of two turns for each, in an order that cancels a drift."""
    times = first(), second(), second(), first()
    return min(times[0], times[3]), min(times[1], times[2])


def compare(ours: T, theirs: T, time_both: Callable[[T, T], Pair]) -> Comparison:
    """Takes pairs until the ratio is precise or the time is up, which is later if it matters.

    A coin decides who goes first, so that no rhythm of the machine can favour one of them.
    """
    pairs: list[Pair] = []
    begin = time.monotonic()
    while True:
        pairs.append(
            time_both(ours, theirs) if random.random() < 0.5 else time_both(theirs, ours)[::-1]
        )
        result = Comparison.of(pairs)
        is_precise = result.high - result.low <= 2 * _PRECISION * result.ratio
        is_late = time.monotonic() - begin > (_SECONDS_IF_IN_DOUBT if result.in_doubt else _SECONDS)
        if len(pairs) >= _LEAST_PAIRS and (is_late or (is_precise and not result.in_doubt)):
            return result
