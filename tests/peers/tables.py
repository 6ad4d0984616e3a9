"""Whole processes on users' files: text tables beside DuckDB and Polars, and f16 beside NumPy.

Needs the Python packages duckdb and polars. The peers are timed inside Python, so its start is not counted.
"""

import filecmp
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from harness import Bench, Row, microseconds, output

THREADS = 2
os.environ["POLARS_MAX_THREADS"] = str(THREADS)
duckdb, polars = import_module("duckdb"), import_module("polars")
ON_CPU = ["--device", "cpu", "--threads", str(THREADS)]


@dataclass
class Job:
    work: str
    hpcx: str
    sql: str
    frame: Callable[[], Any]


def grouping(work: str, table: str) -> Job:
    return Job(
        work,
        f"reduce-by-key {table} --keys key --values value --group",
        f"SELECT key, sum(value) AS sum FROM '{table}' GROUP BY key ORDER BY key",
        lambda: polars.scan_csv(table).group_by("key").agg(sum=polars.sum("value")).sort("key"),
    )


JOBS = [
    grouping("group 8M rows by 2.8M text keys", "many.csv"),
    grouping("group 8M rows by 2,000 text keys", "few.csv"),
    grouping("group 2M rows of 16 columns", "wide.csv"),
    Job(
        "join 5M text queries to 2.8M keys",
        "hash pairs.csv --query queries.csv",
        # DuckDB is let off keeping the queries' order.
        "SELECT key, value FROM 'queries.csv' LEFT JOIN 'pairs.csv' USING (key)",
        lambda: polars.scan_csv("queries.csv").join(polars.scan_csv("pairs.csv"), "key", "left", maintain_order="left"),
    ),
]


def write_inputs() -> None:
    rng = np.random.default_rng(0)

    def write(name: str, key: str, numbers: object, **others: object) -> None:
        table = polars.DataFrame({"key": numbers, **others})
        table.with_columns(key=polars.format(key, "key")).write_csv(name)

    def values(rows: int) -> object:
        return rng.integers(0, 100_000, rows)

    write("many.csv", "job-{}.batch", rng.integers(0, 3_000_000, 8_000_000), value=values(8_000_000))
    write("few.csv", "gpu-node-{}", rng.integers(0, 2000, 8_000_000), value=values(8_000_000))
    others = {f"metric{column}": rng.random(2_000_000).round(4) for column in range(14)}
    write("wide.csv", "gpu-node-{}", rng.integers(0, 2000, 2_000_000), **others, value=values(2_000_000))
    write("pairs.csv", "job-{}.batch", rng.permutation(3_000_000)[:2_800_000], value=values(2_800_000))
    write("queries.csv", "job-{}.batch", rng.integers(0, 3_000_000, 5_000_000))


def by_duckdb(job: Job) -> None:
    with duckdb.connect(config={"threads": THREADS}) as database:
        database.execute(f"SET enable_progress_bar = false; COPY ({job.sql}) TO 'duckdb.csv'")


def by_polars(job: Job) -> None:
    job.frame().sink_csv("polars.csv")


def tables(bench: Bench) -> Iterator[Row]:
    write_inputs()
    for job in JOBS:
        ours = partial(output, [bench.hpcx, *job.hpcx.split(), "-o", "hpcx.csv", *ON_CPU])
        sides: list[Callable[[], object]] = [partial(by_duckdb, job), partial(by_polars, job), ours]
        *peers, us = bench.medians(*(partial(microseconds, side) for side in sides))
        if not filecmp.cmp("hpcx.csv", "polars.csv", shallow=False):
            sys.exit(f"the answers to {job.work!r} differ")
        peer_us, peer = min(zip(peers, [f"DuckDB {duckdb.__version__}", f"Polars {polars.__version__}"], strict=True))
        yield Row(f"whole process, {job.work}", peer, peer_us, us, 1.5)


def halves(bench: Bench) -> Row:
    np.save("halves.npy", np.random.default_rng(0).random(100_000_000, np.float32).astype(np.float16))
    sums: list[float] = []

    def by_numpy() -> None:
        sums.append(float(np.load("halves.npy", mmap_mode="r").sum(dtype="f8")))

    def by_hpcx() -> None:
        sums.append(float(output([bench.hpcx, "warpsum", "halves.npy", *ON_CPU])))

    peer_us, us = bench.medians(partial(microseconds, by_numpy), partial(microseconds, by_hpcx))
    # These halves are multiples of 2^-24 with a sum under 2^26, so no order of additions rounds.
    if len(set(sums)) > 1:
        sys.exit(f"the sums of f16 differ: {sums}")
    return Row("whole process, sum of 100M f16", f"NumPy {np.__version__}", peer_us, us, 2)


def cpu(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=bench.cache) as scratch, chdir(scratch):
        yield halves(bench)
        yield from tables(bench)
