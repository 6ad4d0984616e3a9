"""Put arrays that NumPy writes through the hpcx given as the argument, and its files back through NumPy."""

import gzip
import itertools
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TYPES = ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def hpcx(*args: str, status: int = 0) -> str:
    done = subprocess.run([sys.argv[1], *args, "--device", "cpu"], capture_output=True, text=True)
    assert done.returncode == status, f"{args} exited {done.returncode}: {done.stderr}"
    return done.stderr if status else done.stdout


def save(array: NDArray[Any], version: int = 1) -> str:
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version=(version, 0))
    return "in.npy"


def table(code: str) -> NDArray[Any]:
    """Five rows of two, with the type's extremes in the second column."""
    dtype = np.dtype(code)
    if dtype.kind == "f":
        edges = [np.finfo(dtype).max, -np.inf, np.finfo(dtype).smallest_subnormal, -1.5, 0.1]
    elif dtype.kind == "b":
        edges = [True, False, True, True, False]
    else:
        edges = [np.iinfo(dtype).max, np.iinfo(dtype).min, 1, 100, 7]
    return np.array([[1, edge] for edge in edges], dtype=dtype)


def sorts(file: str, expected: NDArray[Any], *flags: str) -> None:
    hpcx("radix", "sort", file, "-o", "out.npy", *flags)
    found = np.load("out.npy")
    assert found.tolist() == sorted(expected.tolist()), f"{expected.dtype}: {found} from {expected}"
    assert found.dtype.itemsize == max(4, expected.dtype.itemsize)


def main() -> None:
    for code, byte_order, order, version in itertools.product(TYPES, "<>", "CF", [1, 2, 3]):
        array = table(byte_order + code)
        array = np.asfortranarray(array) if order == "F" else array
        sorts(save(array, version), array[:, 1], "--keys", "2")
    for code in TYPES:
        for array in [table(code)[:, 1], np.empty(0, code), np.empty((0, 1), code), np.array(1, code)]:
            sorts(save(array), array.ravel())

    # Large enough to be mapped, and converted in several pieces.
    large = np.random.default_rng(0).integers(-(2**15), 2**15, (1_100_001, 2))
    for array in [large.astype("<i4"), large.astype(">i2"), np.asfortranarray(large)]:
        assert int(hpcx("warpsum", save(array), "--column", "2")) == large[:, 1].sum()
    Path("in.npy.gz").write_bytes(gzip.compress(Path(save(np.arange(10))).read_bytes()))
    assert hpcx("warpsum", "in.npy.gz") == "45\n"

    for words, write in itertools.product(["<U6", ">U6", "S6"], [np.savez, np.savez_compressed]):
        other = "b" if words == "S6" else "é𝄞"
        write("in.npz", node=np.array(["node01", "node01", other], dtype=words), watts=np.array([1.5, 2, 4]))
        hpcx("reduce-by-key", "in.npz", "-o", "out.npz")
        assert [array.tolist() for array in np.load("out.npz").values()] == [["node01", other], [3.5, 4]]

    refused: list[tuple[NDArray[Any], str]] = [
        (np.zeros(2, "c16"), "type <c16"),
        (np.zeros(2, "M8[s]"), "type <M8[s]"),
        (np.zeros(2, "i4,f8"), "records"),
        (np.array([None]), "type |O"),
        (np.array(["1"]), "holds text"),
    ]
    for array, cause in refused:
        assert cause in hpcx("warpsum", save(array), status=2), cause
    for shape, cause in [((2, 2, 2), "3 dimensions"), ((2, 3), "3 columns")]:
        assert float(hpcx("warpsum", save(np.ones(shape)))) == np.prod(shape)
        assert cause in hpcx("radix", "sort", save(np.ones(shape)), status=2), cause


if __name__ == "__main__":
    main()
