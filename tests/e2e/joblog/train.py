"""A training loop in which one rank fails as planted: torchrun train.py gloo|nccl FAULT RANK."""

import ctypes
import os
import signal
import sys
import time
from datetime import timedelta

import torch
import torch.distributed as dist


def misbehave(fault: str, device: str) -> None:
    match fault:
        case "exception":
            int("n/a")
        case "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        case "segfault":
            ctypes.string_at(0)
        case "exit":
            sys.exit(3)
        case "hang":
            time.sleep(300)
        case "memory":
            torch.empty(1 << 42, device=device)
        case "disk":
            with open("/dev/full", "w") as checkpoint:
                checkpoint.write("weights")
        case "mismatch":
            dist.broadcast(torch.ones(4096, device=device), 0)
            torch.ones(1, device=device).item()


def main(backend: str, fault: str, culprit: int) -> None:
    device = "cuda:0" if backend == "nccl" else "cpu"
    # Ranks may share a GPU if NCCL takes them for different hosts.
    os.environ["NCCL_HOSTID"] = "host" + os.environ["RANK"]
    dist.init_process_group(backend, timeout=timedelta(seconds=20))
    for step in range(5):
        if step == 3 and dist.get_rank() == culprit:
            misbehave(fault, device)
        gradient = torch.ones(1024, device=device)
        dist.all_reduce(gradient)
        loss = gradient[0].item() / (step + 1)
        if dist.get_rank() == 0:
            print(f"step {step} loss {loss:.4f} error rate 0.{90 - step}", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
