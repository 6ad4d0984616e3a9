"""`hpcx fabric --over tcp` beside iperf3: one stream between two processes, over the loopback device.

Needs Debian's iperf3, and two CPUs.
"""

import json
import socket
import statistics
import subprocess
from collections.abc import Iterator

from harness import Bench, Row, output

SECONDS = 1


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def iperf3() -> float:
    """The microseconds that a gigabyte takes."""
    common = ["iperf3", "--port", str(free_port())]
    listen = [*common, "--server", "--bind", "127.0.0.1", "--one-off", "--forceflush"]
    with subprocess.Popen(listen, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            server.stdout.readline()
            report = json.loads(output([*common, "--client", "127.0.0.1", "--time", str(SECONDS), "--json"]))
        finally:
            server.kill()
    return 8e15 / float(report["end"]["sum_received"]["bits_per_second"])


def ours(bench: Bench) -> float:
    """The same, as the mean of both directions."""
    flags = f"--streams 1 --duration {SECONDS}s --threshold 99% --rendezvous 127.0.0.1:{free_port()} --ranks 2 --json"
    command = [str(bench.hpcx), "fabric", *flags.split(), "--rank"]
    with subprocess.Popen([*command, "1"]):
        pairs = json.loads(output([*command, "0"]))["result"]["pairs"]
    return 1e6 / statistics.mean(float(pair["gb_per_s"]) for pair in pairs)


def cpu(bench: Bench) -> Iterator[Row]:
    yield Row("fabric over tcp, 1 GB between one pair", "iperf3", *bench.median_pair(iperf3, lambda: ours(bench)), 0.95)
