#!/usr/bin/env python3
"""Run a command with a stand-in CUDA driver, which runs hpcx's kernels on the CPU: run.py COMMAND...

It checks the kernels' logic and the host code around them where there is no GPU. It says nothing
about speed, inline PTX or races between blocks. driver.cpp, nvml.cpp and units.h list their settings; with
STANDIN_BUILD=A,B only those modules of kernels are compiled. Needs x86-64 and g++.
"""

import fcntl
import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILT = ROOT / "target" / "standin"
DRIVER = BUILT / "libcuda.so.1"
NVML = BUILT / "libnvidia-ml.so.1"
COMPILE = ["g++", "-std=c++17", "-O1", "-shared", "-fPIC", "-pthread", "-fno-strict-aliasing", "-fwrapv"]
# A GPU faults on a misaligned access.
KERNEL_FLAGS = ["-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-fno-gnu-unique", "-Wl,-Bsymbolic"]


def stale(output: Path, inputs: list[Path]) -> bool:
    return not output.exists() or any(file.stat().st_mtime > output.stat().st_mtime for file in inputs)


def build() -> None:
    sources = [HERE / "driver.cpp", HERE / "runtime.cpp"]
    if stale(DRIVER, [*sources, HERE / "runtime.h", HERE / "settings.h"]):
        subprocess.run([*COMPILE, "-O2", *sources, "-Wl,-soname,libcuda.so.1", "-ldl", "-o", DRIVER], check=True)
        # The bindings look for this name first, and a toolkit may have a file of it.
        (BUILT / "libcuda.so").unlink(missing_ok=True)
        (BUILT / "libcuda.so").symlink_to(DRIVER.name)
    if stale(NVML, [HERE / "nvml.cpp", HERE / "settings.h"]):
        subprocess.run([*COMPILE, HERE / "nvml.cpp", "-ldl", "-o", NVML], check=True)
    wanted = os.environ.get("STANDIN_BUILD", "*").split(",")
    for ptx in sorted(ptx for name in wanted for ptx in (ROOT / "src" / "device" / "ptx").glob(f"{name}.70.ptx")):
        text = ptx.read_text()
        files = [ROOT / "src" / name for name in re.findall(r"^// source: (\S+)", text, re.MULTILINE)]
        module = BUILT / ptx.name.replace(".70.ptx", ".so")
        if stale(module, [ptx, *files, *HERE.glob("*.h")]):
            entries = "".join(f"STANDIN_KERNEL({name})\n" for name in re.findall(r"\.entry (\w+)", text))
            includes: list[str | Path] = ["-include", HERE / "cuda.h", "-include", files[0], "-I", ROOT / "src"]
            if ptx.name.startswith("cores_"):
                includes[2:2] = ["-include", HERE / "units.h"]
            command: list[str | Path] = [
                *COMPILE,
                *KERNEL_FLAGS,
                *includes,
                "-o",
                module,
                "-xc++",
                "-",
                "-xnone",
                DRIVER,
            ]
            subprocess.run(command, input=entries, text=True, check=True)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    BUILT.mkdir(parents=True, exist_ok=True)
    with open(BUILT / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        build()
    search = [str(BUILT), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    os.environ.update(LD_LIBRARY_PATH=":".join(search), STANDIN_MODULES=str(BUILT))
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
