"""`hpcx ucx ping` beside ucx_perftest on the same library, over shared memory and the loopback device.

Needs Debian's ucx-utils, and two CPUs.
"""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Row, output

# Transport, device, mode, bytes and the messages that both sides time.
CASES = [
    ("posix", "memory", "short", 8, 400_000),
    ("posix", "memory", "bcopy", 8192, 100_000),
    ("tcp", "lo", "short", 8, 10_000),
    ("tcp", "lo", "zcopy", 65536, 4_000),
]
Case = tuple[str, str, str, int, int]
TESTS = {"latency": "am_lat", "time a message in a stream": "am_bw"}


def perftest(case: Case, test: str) -> dict[tuple[str, str], float]:
    """Its median for latency, which is half a round trip, and its mean for a stream."""
    transport, device, mode, size, count = case
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    first, second = sorted(os.sched_getaffinity(0))[:2]
    common = ["ucx_perftest", "-p", str(port)]
    flags = f"-t {TESTS[test]} -x {transport} -d {device} -D {mode} -s {size} -n {count} -w {count // 10} -f"
    with subprocess.Popen([*common, "-c", str(second)], stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and f":{port:04X} 00000000:0000 0A" not in Path("/proc/net/tcp").read_text():
                time.sleep(0.01)
            final = output([*common, "-c", str(first), "127.0.0.1", *flags.split()]).splitlines()[-1].split()
        finally:
            server.kill()
    # The times have three decimals, too few for a stream, whose rate is the last column.
    return {("peer", test): float(final[1]) if test == "latency" else 1e6 / float(final[-1])}


def ours(bench: Bench, case: Case) -> dict[tuple[str, str], float]:
    transport, device, mode, size, count = case
    flags = f"-t {transport} -d {device} --mode {mode} --size {size} --iterations {count} --json"
    timing = json.loads(output([bench.hpcx, "ucx", "ping", *flags.split()]))["result"]["sizes"][0]
    figures = [timing["latency"]["median_us"], timing["stream"]["mean_us"]]
    return {("hpcx", test): us for test, us in zip(TESTS, figures, strict=True)}


def cpu(bench: Bench) -> Iterator[Row]:
    for case in CASES:
        us = bench.median_tables(partial(ours, bench, case), *(partial(perftest, case, test) for test in TESTS))
        transport, _, mode, size, _ = case
        for test, name in TESTS.items():
            work = f"ucx ping, {transport}, {size} B as {mode}, {test}"
            yield Row(work, f"ucx_perftest {name}", us["peer", test], us["hpcx", test], 0.9)
