"""`hpcx matpow` beside a chain of cuBLAS products, host copies included on both sides."""

from collections.abc import Iterator

from harness import Bench, Row, peer_times

TARGETS = {50: 1.5, 128: None, 512: None, 4096: 1.0}


def gpu(bench: Bench) -> Iterator[Row]:
    def ours() -> dict[tuple[str, int], float]:
        timed = bench.measurements("matpow", "--device", "gpu", "--trials", "11", "--n", ",".join(map(str, TARGETS)))
        return {("hpcx", m["items"]): m["with_copies_us"] for m in timed}

    us = bench.median_tables(lambda: peer_times([bench.cuda_peer("matrix", "-lcublas")]), ours)
    for n, target in TARGETS.items():
        work = f"f64 matrix^10000 with copies, n = {n}"
        yield Row(work, "cuBLAS chain", us["matrix-power/cublas/f64", n], us["hpcx", n], target)
