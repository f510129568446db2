"""Many small snapshots, far faster than they can be solved. `make soak` sends a million."""
import collections
import contextlib
import os
import sqlite3
from pathlib import Path

import pytest

from wire import snapshot, wait_until

COUNT = int(os.environ.get("MARGIND_SOAK", "6000"))
IN_FLIGHT = 16


def test_memory_stays_flat_and_nothing_is_lost(margind):
    producer = margind.start("--n", "1").producer()
    message = snapshot("small/family_33x33.geqdsk")
    answers, memory_mb = collections.Counter(), []
    for number in range(1, COUNT + IN_FLIGHT + 1):
        if number <= COUNT:
            producer.send({**message, "id": number, "shot": 1 + number // 10000})
        if number > IN_FLIGHT:
            answers[producer.receive()["verdict"]] += 1
        if number % 500 == 0:
            margind.wait_for_log()
            memory_mb.append(margind.memory_mb())
    quarter = len(memory_mb) // 4
    settled, last = max(memory_mb[:2 * quarter]), min(memory_mb[-quarter:])
    print(f"\n{dict(answers)}; memory {settled:.1f} MB in the first half, {last:.1f} MB at the end")
    # AddressSanitizer holds freed memory back, and looks for leaks itself.
    if "libasan" not in Path(f"/proc/{margind.process.pid}/maps").read_text():
        assert last < settled + 4
    assert margind.stop() == 0
    assert dict(margind.query("SELECT verdict, count(*) FROM verdicts GROUP BY 1")) == answers
    assert len(answers.keys() - {"skipped"}) == 1


@pytest.mark.skipif("MARGIND_SOAK" not in os.environ, reason="part of `make soak`")
def test_rows_past_the_backlog_are_counted_and_marked(margind):
    producer = margind.start().producer()
    before_mb, count = margind.memory_mb(), 200000
    with contextlib.closing(sqlite3.connect(margind.log_path)) as other:
        other.execute("BEGIN IMMEDIATE")
        for _ in range(count):
            producer.send(b"")
        wait_until(lambda: margind.status()["counters"]["received"] == count)
        assert margind.memory_mb() < before_mb + 100
    margind.wait_for_log()
    status = margind.status()
    lost = status["counters"]["log_lost"]
    assert lost > 0 and status["faults"] == ["log_rows_lost"]
    assert margind.control("reload")["healthy"]
    assert margind.stop() == 1
    assert margind.query("SELECT count(*) FROM verdicts") == [(count - lost,)]
    assert margind.query("SELECT sum(detail) FROM events WHERE event = 'rows_lost'") == [(lost,)]
