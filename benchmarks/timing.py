"""The time of a call, without numba's compilation, which `startup.py` measures."""

import time

from numba.core.event import install_recorder


def timed(call, enough):
    """The least seconds of as many runs as make ``enough(times)`` true; and the last result."""
    times = []
    while not enough(times):
        with install_recorder("numba:compile") as compilations:
            started = time.perf_counter()
            result = call()
            seconds = time.perf_counter() - started
        if not compilations.buffer:
            times.append(seconds)
    return min(times), result
