"""`hpcx bandwidth` beside the ceilings that ceilings.cu measures."""

from collections.abc import Iterator

from harness import Bench, Row, peer_times

GIB = 1 << 30
# Our name, the ceiling's, and what it does.
PATHS = [
    ("device-read", "read", "a kernel that only loads"),
    ("device-copy", "copy", "cudaMemcpyAsync"),
    ("host-to-device", "host-to-device", "cudaMemcpyAsync"),
    ("device-to-host", "device-to-host", "cudaMemcpyAsync"),
]


def gpu(bench: Bench) -> Iterator[Row]:
    def ours() -> dict[tuple[str, int], float]:
        flags = ["--device", "gpu:0", "--only", "device,link", "--sizes", "1G", "--trials", "5"]
        rows = bench.measurements("bandwidth", *flags)
        return {(m["name"], m["items"]): m["median_us"] for m in rows if m["params"].get("memory") != "pageable"}

    us = bench.median_tables(lambda: peer_times([bench.cuda_peer("ceilings")]), ours)
    for name, ceiling, peer in PATHS:
        yield Row(f"{name}, 1 GiB", peer, us[f"ceiling/{ceiling}", GIB // 4], us[name, GIB], 0.95)
