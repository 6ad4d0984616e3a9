"""Checks `warpsum --stats` against NumPy, on arrays of every type, order and shape. The argument is hpcx."""

import itertools
import json
import math
import subprocess
import sys
from typing import Any

import numpy as np
import numpy.typing as npt

TYPES = ["?", "i1", "<u2", ">i2", "<f2", ">f2", "<f4", ">f8", "<i8", "<u8"]
SHAPES = [(), (0, 3), (5,), (3, 1, 4), (7, 11, 13, 101)]


def expected(array: npt.NDArray[Any]) -> dict[str, Any]:
    items = array.ravel().tolist()
    numbers = [item for item in items if not math.isnan(item)]
    return {
        "shape": list(array.shape),
        "min": min(numbers, default=None),
        "max": max(numbers, default=None),
        "nan": len(items) - len(numbers),
        "inf": sum(map(math.isinf, items)),
        "first_non_finite": next((at for at, item in enumerate(items) if not math.isfinite(item)), None),
        # The items are small integers, so no order of additions rounds.
        "sum": sum(items),
    }


def same(found: object, wanted: object) -> bool:
    if isinstance(found, str):
        found = float(found)
        return str(found) == str(wanted)
    return found == wanted


def main() -> None:
    random = np.random.default_rng(1)
    arrays: dict[str, Any] = {}
    for dtype, shape, order in itertools.product(TYPES, SHAPES, "CF"):
        array = np.array(random.integers(-100, 100, shape)).astype(dtype)
        if array.dtype.kind == "f" and array.size > 5:
            array.flat[random.integers(array.size // 2, array.size, 3)] = [np.nan, np.inf, -np.inf]
        arrays[f"a{len(arrays)}"] = np.asfortranarray(array) if order == "F" and shape else array
    np.savez("all.npz", **arrays)
    printed = subprocess.run([sys.argv[1], "warpsum", "all.npz", "--stats", "--json"], check=True, capture_output=True)
    rows = json.loads(printed.stdout)["result"]["arrays"]
    assert [row["name"] for row in rows] == list(arrays)
    for row in rows:
        for field, wanted in expected(arrays[row["name"]]).items():
            assert same(row[field], wanted), (row, field, wanted)


main()
