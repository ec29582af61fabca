"""Usage: job.py CASE [FILE]

One rank of a job on one GPU. Ranks meet through torchrun, or at FILE.
"""

import ctypes
import os
import shutil
import signal
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import torch
import torch.distributed as dist

RANK, RANKS = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
GPU = torch.device("cuda", 0)
SECONDS_TO_A_HANG = 20


def expect_all(values: torch.Tensor, expected: float) -> None:
    if not bool((values == expected).all()):
        sys.exit(f"a collective gave other values than {expected}")


def all_reduce(group: dist.ProcessGroup | None = None, size: int = 1024) -> None:
    values = torch.ones(size, device=GPU)
    dist.all_reduce(values, group=group)
    expect_all(values, dist.get_world_size(group))


def collectives() -> None:
    for size in (256, 1 << 16, 1 << 22):
        all_reduce(size=size)
        sent = torch.ones(RANKS * size, device=GPU)
        received = torch.zeros_like(sent)
        dist.all_to_all_single(received, sent)
        expect_all(received, 1)
    dist.all_gather_into_tensor(received.zero_(), sent[:size])
    expect_all(received, 1)


def halves() -> list[list[int]]:
    return [list(range(RANKS // 2)), list(range(RANKS // 2, RANKS))]


def own_half() -> dist.ProcessGroup:
    return [dist.new_group(half) for half in halves()][RANK * 2 // RANKS]


def ddp() -> None:
    for group in (None, own_half()):
        model = torch.nn.Linear(64, 1).to(GPU)
        wrapped = torch.nn.parallel.DistributedDataParallel(model, process_group=group)
        wrapped(torch.full((1, 64), float(RANK), device=GPU)).sum().backward()
        ranks = range(RANKS) if group is None else dist.get_process_group_ranks(group)
        expect_all(model.weight.grad, statistics.mean(ranks))


def send_and_receive() -> None:
    values = torch.full((1 << 20,), float(RANK), device=GPU)
    (dist.send if RANK == 0 else dist.recv)(values, 1 - RANK)
    expect_all(values, 0)


def graph() -> None:
    all_reduce()
    values = torch.ones(1024, device=GPU)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured, capture_error_mode="thread_local"):
        dist.all_reduce(values)
    for _ in range(3):
        captured.replay()
    expect_all(values, RANKS**3)


def split() -> None:
    all_reduce(dist.split_group(split_ranks=halves()))


def shrink() -> None:
    all_reduce()
    group = dist.new_group(list(range(RANKS)))
    all_reduce(group)
    if RANK < RANKS - 1:
        all_reduce(dist.shrink_group([RANKS - 1], group=group))
    all_reduce()


def two_jobs() -> None:
    """Each half reduces by itself, and the first then broadcasts to both."""
    all_reduce(own_half())
    values = torch.full((1 << 20,), float(RANK), device=GPU)
    dist.broadcast(values, 0)
    expect_all(values, 0)


class UniqueId(ctypes.Structure):
    _fields_ = [("words", ctypes.c_uint64 * 16)]


def path_of_nccl() -> str:
    with open("/proc/self/maps") as maps:
        return next(line.split()[-1] for line in maps if "/libnccl.so" in line)


def two_libraries() -> None:
    """Two threads make a communicator at once, each with its own copy of NCCL."""
    with tempfile.TemporaryDirectory() as folder:
        first = os.getenv("LD_PRELOAD") or path_of_nccl()
        paths = [first, shutil.copy(first, folder)]
        copies = [ctypes.CDLL(path, os.RTLD_DEEPBIND) for path in paths]
    ids = [UniqueId() for _ in copies]
    for nccl, unique in zip(copies, ids):
        nccl.ncclGetUniqueId(ctypes.byref(unique))
    dist.broadcast_object_list(ids)

    def make(nccl: ctypes.CDLL, unique: UniqueId) -> int:
        torch.cuda.set_device(GPU)
        comm = ctypes.c_void_p()
        made = nccl.ncclCommInitRank(ctypes.byref(comm), RANKS, unique, RANK)
        return int(made or nccl.ncclCommDestroy(comm))

    with ThreadPoolExecutor() as threads:
        if any(threads.map(make, copies, ids)):
            sys.exit("a thread could not make its communicator")


def timed() -> None:
    values = torch.zeros(1024, device=GPU)
    rounds = []
    for _ in range(20):
        began = time.perf_counter()
        for _ in range(50):
            dist.all_reduce(values)
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - began) / 50)
    print(f"an all-reduce took {statistics.median(rounds) * 1e6:.1f} us")


def main() -> None:
    # NCCL refuses two ranks on one GPU, unless it takes them for two hosts.
    os.environ["NCCL_HOSTID"] = f"rank{RANK}"
    if os.getenv("HIDE_RANK"):
        del os.environ["RANK"], os.environ["WORLD_SIZE"]
    torch.zeros(1, device=GPU)
    store: dist.Store | None = None
    if len(sys.argv) > 2:
        store = dist.FileStore(sys.argv[2], RANKS)
        store.set(f"ready{RANK}", "")
        store.wait([f"ready{rank}" for rank in range(RANKS)])
    elif RANKS == 1:
        store = dist.HashStore()
    signal.alarm(SECONDS_TO_A_HANG)
    began = time.perf_counter()
    try:
        dist.init_process_group(
            "nccl",
            store=store,
            rank=RANK,
            world_size=RANKS,
            device_id=None if os.getenv("LAZY_START") else GPU,
        )
        globals()[sys.argv[1]]()
    except dist.DistError:
        print(f"failed after {time.perf_counter() - began:.2f} s", flush=True)
        raise
    dist.destroy_process_group()
    print(f"passed on {torch.cuda.get_device_name()}")


if __name__ == "__main__":
    main()
