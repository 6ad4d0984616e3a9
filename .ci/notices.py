#!/usr/bin/env python3
"""Print the licence notices of all that a release for TARGET links: notices.py TARGET."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

NOTICE = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.(rs|py|c|h|sh|toml)$)", re.IGNORECASE)
# Zig links these of LLVM's libraries in place of libstdc++ and libgcc_s.
OF_ZIG = ["libcxx", "libcxxabi", "libunwind"]
RULE = "=" * 100


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def notices_under(folder: Path) -> list[Path]:
    """At any depth, since a crate that binds a C library carries that library's source."""
    return sorted(path for path in folder.rglob("*") if path.is_file() and NOTICE.match(path.name))


def crates(target: str) -> Iterator[tuple[str, list[Path]]]:
    """What each is, and its notices. Build dependencies count, as libzmq's source comes in one."""
    selection = ["--locked", "--target", target, "--edges", "normal,build,no-proc-macro"]
    tree = output("cargo", "tree", *selection, "--prefix", "none").splitlines()
    used = {tuple(line.split()[:2]) for line in tree[1:]}
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target))
    for crate in metadata["packages"]:
        if (crate["name"], f"v{crate['version']}") in used:
            title = f"{crate['name']} {crate['version']} ({crate['license']}), {crate['repository']}"
            yield title, notices_under(Path(crate["manifest_path"]).parent)


def runtimes() -> Iterator[tuple[str, list[Path]]]:
    rust = Path(output("rustc", "--print", "sysroot").strip())
    yield "Rust's standard library (MIT OR Apache-2.0)", sorted(rust.glob("share/doc/rust/licenses/MIT.txt"))
    zig = Path(output(sys.executable, "-c", "import ziglang; print(ziglang.__path__[0])").strip())
    for library in OF_ZIG:
        yield f"LLVM's {library} (Apache-2.0 WITH LLVM-exception)", notices_under(zig / "lib" / library)


def main(target: str) -> None:
    parts = [*crates(target), *runtimes()]
    print("hpcx is built with the following. The crates' source is on crates.io, under these names and versions.\n")
    holders: dict[str, list[str]] = {}
    for title, paths in parts:
        print(title)
        for path in paths:
            holders.setdefault(path.read_text(errors="replace").strip(), []).append(f"{title}: {path.name}")
    for text, titles in holders.items():
        print("", RULE, *titles, RULE, text, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
