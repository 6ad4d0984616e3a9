"""`hpcx ucx ping` beside ucx_perftest on the same library, over shared memory and the loopback device.

Needs Debian's ucx-utils, and two CPUs. For a moment, ucx_perftest's server listens on every address.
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
    ("posix", "memory", "short", 8, 200_000),
    ("posix", "memory", "bcopy", 8192, 50_000),
    ("tcp", "lo", "short", 8, 5_000),
    ("tcp", "lo", "zcopy", 65536, 2_000),
]
Case = tuple[str, str, str, int, int]
TESTS = {"latency": "am_lat", "time a message in a stream": "am_bw"}


def perftest(case: Case, test: str) -> float:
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
    return float(final[1]) if test == "latency" else 1e6 / float(final[-1])


def ours(bench: Bench, case: Case, test: str) -> float:
    transport, device, mode, size, count = case
    flags = f"-t {transport} -d {device} --mode {mode} --size {size} --iterations {count} --json"
    timing = json.loads(output([bench.hpcx, "ucx", "ping", *flags.split()]))["result"]["sizes"][0]
    return float(timing["latency"]["median_us"] if test == "latency" else timing["stream"]["mean_us"])


def cpu(bench: Bench) -> Iterator[Row]:
    for case in CASES:
        transport, _, mode, size, _ = case
        for test, name in TESTS.items():
            pair = bench.median_pair(partial(perftest, case, test), partial(ours, bench, case, test))
            yield Row(f"ucx ping, {transport}, {size} B as {mode}, {test}", f"ucx_perftest {name}", *pair, 0.9)
