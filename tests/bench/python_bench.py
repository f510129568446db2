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
from margind.library import lib
from margind.solvers import Options
from margind.sources import one_snapshot

SAMPLE = Path(__file__).parents[1] / "data" / "dshape_P0.80.geqdsk"
CALLS = 100
TARGET = 0.10


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def added(source, each_call, **options):
    """The C time of a solve with its checks, and the share added: medians of calls in turn."""
    solver, snapshot = Options(options | next(each_call)).create_solver(), one_snapshot(source)
    pairs = [(seconds(lambda: lib.binding_release(lib.binding_solve(solver, snapshot).bytes)),
              seconds(margind.analyze, source, **options | next(each_call))) for _ in range(CALLS)]
    in_c, in_all = map(statistics.median, zip(*pairs))
    return in_c, in_all / in_c - 1


def main():
    path = sys.argv[1] if len(sys.argv) > 1 else SAMPLE
    arrays, same = margind.read_equilibrium(path), itertools.repeat({})
    walls = ({"wall": f"conformal:{0.3 + 1e-6 * step}"} for step in itertools.count())
    quickest = {"n": 1, "checks": "none"}
    missed = False
    print(f"{'call':46} {'C, ms':>7} {'added':>7}")
    for name, source, each_call, options, is_held in [
        ("arrays, n = 1, no checks", arrays, same, quickest, True),
        ("arrays, defaults", arrays, same, {}, True),
        ("arrays, n = 1, no checks, a new wall each call", arrays, walls, quickest, True),
        ("file, defaults; reading it counts as added", path, same, {}, False),
    ]:
        in_c, share = added(source, each_call, **options)
        missed |= is_held and share > TARGET
        print(f"{name:46} {1e3 * in_c:7.2f} {share:7.1%}")

    margind.analyze_all([arrays], **quickest)
    one, every = (seconds(margind.analyze_all, [arrays] * CALLS, threads=threads, **quickest)
                  for threads in (1, "auto"))
    cores = len(os.sched_getaffinity(0))
    print(f"a scan on {cores} cores is {one / every:.2f} times as fast as on 1")
    return missed


if __name__ == "__main__":
    sys.exit(main())
