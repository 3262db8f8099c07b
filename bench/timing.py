"""Times several routes against one another."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import torch

from .case import Compiled, Native, Route

# A peer's route that is this much slower than another peer's is not timed again.
HOPELESS = 2.0
# Seconds. The operands of a quicker call may fit the shared cache, which takes a few calls to fill.
CACHED_CALL = 0.002

Repeater = Callable[[int], object]


@dataclass(frozen=True)
class Pace:
    """The seconds of a turn. Settling lets the last route's threads stop spinning."""

    sampling: float
    settling: float


THOROUGH = Pace(sampling=0.02, settling=0.012)
# For hundreds of rows. Foothill's threads stop far sooner than OpenMP's, so peers need little wait.
BRISK, BRISK_PEER = Pace(sampling=0.002, settling=0.008), Pace(sampling=0.002, settling=0.0005)


def repeater(route: Route) -> Repeater:
    if isinstance(route, Native):
        return route.repeat
    if isinstance(route, Compiled):
        torch.compiler.reset()
        once: Callable[[], object] = partial(
            torch.compile(route.function, dynamic=False), *route.arguments
        )
    else:
        once = route

    on_gpu = torch.get_default_device().type == "cuda"

    def repeat(count: int) -> object:
        for _ in range(count - 1):
            once()
        result = once()
        if on_gpu:
            torch.cuda.synchronize()
        return result

    return repeat


def seconds_each(repeat: Repeater, count: int) -> float:
    begin = time.perf_counter()
    repeat(count)
    return (time.perf_counter() - begin) / count


def sample(repeat: Repeater, pace: Pace = THOROUGH) -> float:
    """Seconds for one call, once the threads are awake and the caches are as a loop leaves them."""
    time.sleep(pace.settling)
    count, each = 1, seconds_each(repeat, 1)
    while each * count < pace.sampling / 4 or (count == 1 and each < CACHED_CALL):
        count *= 4
        each = seconds_each(repeat, count)
    if each > 10 * pace.sampling:
        return each
    return seconds_each(repeat, max(1, round(pace.sampling / each)))


def race(
    ours: Repeater, peers: Mapping[str, Repeater], rounds: int, brisk: bool = False
) -> tuple[float, dict[str, float]]:
    """The best time of each route, over rounds in which they take turns: noise only adds."""
    for repeat in (ours, *peers.values()):
        repeat(1)
    our_times: list[float] = []
    times: dict[str, list[float]] = {name: [] for name in peers}
    for turn in range(rounds):
        our_times.append(sample(ours, BRISK if brisk else THOROUGH))
        best = min((min(seen) for seen in times.values() if seen), default=0.0)
        for name, repeat in peers.items():
            if turn == 0 or min(times[name]) < HOPELESS * best:
                times[name].append(sample(repeat, BRISK_PEER if brisk else THOROUGH))
    return min(our_times), {name: min(t) for name, t in times.items()}
