"""Times several routes against one another."""

import time
from collections.abc import Callable, Mapping
from functools import partial

import torch

from .case import Compiled, Native, Route

SAMPLE_SECONDS = 0.02
# Lets the last route's threads stop spinning, so that they take nothing from the next.
SETTLE_SECONDS = 0.012
# A peer's route that is this much slower than another peer's is not timed again.
HOPELESS = 2.0

Repeater = Callable[[int], object]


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


def sample(repeat: Repeater) -> float:
    """Seconds for one call, once the threads are awake and the caches are as a loop leaves them."""
    time.sleep(SETTLE_SECONDS)
    count, each = 1, seconds_each(repeat, 1)
    while each * count < SAMPLE_SECONDS / 4:
        count *= 4
        each = seconds_each(repeat, count)
    if each > 10 * SAMPLE_SECONDS:
        return each
    return seconds_each(repeat, max(1, round(SAMPLE_SECONDS / each)))


def race(
    ours: Repeater, peers: Mapping[str, Repeater], rounds: int
) -> tuple[float, dict[str, float]]:
    """The best time of each route, over rounds in which they take turns: noise only adds."""
    for repeat in (ours, *peers.values()):
        repeat(1)
    our_times: list[float] = []
    times: dict[str, list[float]] = {name: [] for name in peers}
    for turn in range(rounds):
        our_times.append(sample(ours))
        best = min((min(seen) for seen in times.values() if seen), default=0.0)
        for name, repeat in peers.items():
            if turn == 0 or min(times[name]) < HOPELESS * best:
                times[name].append(sample(repeat))
    return min(our_times), {name: min(t) for name, t in times.items()}
