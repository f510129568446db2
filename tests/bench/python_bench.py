"""What a call from Python adds to the C time of a verdict, and how a scan uses the cores.

Usage: python_bench.py [G-EQDSK]. `make bench-python` runs it on the installed package.
"""
import itertools
import os
import statistics
import sys
import time
from pathlib import Path

import margind
from margind import analysis

SAMPLE = Path(__file__).parents[1] / "data" / "dshape_P0.80.geqdsk"
CALLS = 60
TARGET = 0.10


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


class Stopwatch:
    """Stands in for the library, and times the solve with its checks."""

    def __init__(self, library):
        self.library, self.seconds = library, 0.0

    def binding_solve(self, *arguments):
        reply, self.seconds = timed(self.library.binding_solve, *arguments)
        return reply


def added(source, each_call):
    """Medians of the C time, and of the share that the rest of the same call adds."""
    watch = analysis.lib = Stopwatch(analysis.lib)
    pairs = [(timed(margind.analyze, source, **next(each_call))[1], watch.seconds)
             for _ in range(CALLS)]
    analysis.lib = watch.library
    return (statistics.median(in_c for _, in_c in pairs),
            statistics.median(whole / in_c - 1 for whole, in_c in pairs))


def main():
    path = sys.argv[1] if len(sys.argv) > 1 else SAMPLE
    arrays, quickest = margind.read_equilibrium(path), {"n": 1, "checks": "none"}
    walls = (quickest | {"wall": f"conformal:{0.3 + 1e-6 * step}"} for step in itertools.count())
    edges = (quickest | {"edge": 0.99 + 1e-6 * step} for step in itertools.count())
    missed = False
    print(f"{'call':50} {'C, ms':>7} {'added':>7}")
    for name, source, each_call, has_target in [
        ("arrays, n = 1, no checks", arrays, itertools.repeat(quickest), True),
        ("arrays, defaults", arrays, itertools.repeat({}), True),
        ("a file, defaults; reading it counts as added", path, itertools.repeat({}), False),
        ("arrays, n = 1, no checks, a new wall each call", arrays, walls, True),
        ("the same with a new edge, which needs a new solver", arrays, edges, False),
    ]:
        in_c, share = added(source, each_call)
        missed |= has_target and share > TARGET
        print(f"{name:50} {1e3 * in_c:7.2f} {share:7.1%}")

    margind.analyze_all([arrays], **quickest)
    one, every = (timed(margind.analyze_all, [arrays] * 2 * CALLS, threads=threads, **quickest)[1]
                  for threads in (1, "auto"))
    cores = len(os.sched_getaffinity(0))
    print(f"a scan on {cores} cores is {one / every:.2f} times as fast as on 1")
    return missed


if __name__ == "__main__":
    sys.exit(main())
