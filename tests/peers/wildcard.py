"""`hpcx wildcard -c` beside ripgrep 15, which must be on PATH as `rg`, on a 512 MiB log in the page cache."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import make_log
from harness import Bench, Command, Row, microseconds, output

# Each pattern, and the regular expression that selects the same lines.
PATTERNS = {
    "*ERROR*timeout*": "ERROR.*timeout",
    "*node0?7*retry*": "node0.7.*retry",
    "2026*ms": "^2026.*ms$",
    "*a*b*c*d*": "a.*b.*c.*d",
}


def count(command: Command) -> int:
    """The count that a search prints. Status 1 only means that it is 0."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"{command[0]} exited {done.returncode}:\n{done.stderr}")
    return int(done.stdout)


def cpu(bench: Bench) -> Iterator[Row]:
    log = bench.cache / "cluster.log"
    if not log.exists():
        unfinished = log.with_suffix(".part")
        make_log.main(512, str(unfinished))
        unfinished.rename(log)
    peer = " ".join(output(["rg", "--version"]).split()[:2])
    for pattern, regex in PATTERNS.items():
        commands: list[Command] = [["rg", "--no-config", "--include-zero", "-c", regex, log]]
        commands += [[bench.hpcx, "wildcard", "-c", pattern, log, "--threads", threads] for threads in "21"]
        # This also brings the log into the page cache.
        counts = [count(command) for command in commands]
        if len(set(counts)) > 1:
            sys.exit(f"the counts for {pattern} differ: {counts}")
        theirs, two, one = bench.medians(*(partial(microseconds, partial(count, command)) for command in commands))
        yield Row(f"wildcard -c `{pattern}`, 512 MiB", peer, theirs, two, 1.5)
        yield Row(f"wildcard -c `{pattern}`, one thread", peer, theirs, one, 1.0)
