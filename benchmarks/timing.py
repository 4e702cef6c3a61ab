"""Timing things against each other on a machine that may be doing other work."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import median

WARM_UP = 10


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def time_in_turn(calls: Mapping[str, Callable[[str], object]], queries: Sequence[str]) -> dict[str, float]:
    """Median seconds of each call."""
    timers = {name: lambda query, call=call: timed(partial(call, query)) for name, call in calls.items()}
    return measure_in_turn(timers, queries)


def measure_in_turn(calls: Mapping[str, Callable[[str], float]], queries: Sequence[str]) -> dict[str, float]:
    """For calls that time themselves. Each query goes to all in a new order, so other load weighs on all alike."""
    shuffler, times = random.Random(0), {name: list[float]() for name in calls}
    for query in [*queries[:WARM_UP], *queries]:
        for name in shuffler.sample(list(calls), len(calls)):
            times[name].append(calls[name](query))
    return {name: median(seconds[-len(queries) :]) for name, seconds in times.items()}
