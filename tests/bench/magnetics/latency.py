"""The time of one iteration of the fit, and from the sensors to an n = 1 verdict in the daemon."""
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy
import zmq

from conftest import BIN, ROOT, Daemon, run_marginctl

ITERATION_TARGET, VERDICT_TARGET = 2500, 50  # parts of a yardstick


def time_verdicts(folder, slices):
    """In ms from sending to receipt, for a daemon that has seen nothing before."""
    with tempfile.TemporaryDirectory() as directory:
        daemon = Daemon(Path(directory), zmq.Context())
        daemon.start("--machine", folder / "machine.json", "--n", 1)
        try:
            producer, times = daemon.producer(), []
            for each in slices:
                time.sleep(0.003)
                start = time.perf_counter()
                answer = producer.ask({"version": 1, "kind": "magnetics", "measurements": each})
                if answer["reason"] != "no_plasma":
                    assert answer["modes"], answer["detail"]
                    times.append(1e3 * (time.perf_counter() - start))
            return times
        finally:
            daemon.stop()
            daemon.context.destroy(linger=0)


def report(name, folder):
    path = folder / "measurements.jsonl"
    fit = json.loads(subprocess.check_output(
        [BIN.parent / "tests/bench/magnetics/fit_bench", folder / "machine.json", path]))
    parts = 1e6 * fit["yardstick_s"] / fit["iteration_us"]
    print(f"{name}: yardstick {fit['yardstick_s']:.3f} s, tables {fit['start_ms']:.0f} ms, "
          f"a fit {fit['slice_ms']:.2f} ms in {fit['iterations']:.0f} iterations\n"
          f"  one iteration {fit['iteration_us']:.0f} us = 1/{parts:.0f} yardstick "
          f"(target 1/{ITERATION_TARGET})")
    slices = [json.loads(line) for line in path.read_text().splitlines()]
    rounds = max(1, 200 // len(slices))
    times = time_verdicts(folder, [{**each, "pulse": shot + 1}
                                   for shot in range(rounds) for each in slices])
    median, p90, p99 = numpy.percentile(times, [50, 90, 99])
    print(f"  sensors to verdict {median:.1f} ms = 1/{1e3 * fit['yardstick_s'] / median:.0f} "
          f"yardstick (target 1/{VERDICT_TARGET}); mean {numpy.mean(times):.1f}, p90 {p90:.1f}, "
          f"p99 {p99:.1f}, first slice {times[0]:.1f} ms; {len(slices)} slices x {rounds}")


def main():
    with tempfile.TemporaryDirectory() as directory:
        run_marginctl("simulate", "--out-dir", directory, "--rate", 100).check_returncode()
        report("simulated", Path(directory))
    real = sorted(ROOT.parent.glob("shared/magnetics/*/machine.json"))
    for machine in real:
        report(machine.parent.name, machine.parent)
    if not real:
        print("../shared is not there, so no real machine was timed")


if __name__ == "__main__":
    main()
