"""One all-reduce on one GPU. Ranks meet through torchrun, or at a file that is given."""

import os
import sys

import torch
import torch.distributed as dist


def main() -> None:
    rank, ranks = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
    # NCCL refuses two ranks on one GPU, unless it takes them for two hosts.
    os.environ["NCCL_HOSTID"] = f"rank{rank}"
    device = torch.device("cuda", 0)
    store: dist.Store | None = None
    if len(sys.argv) > 1:
        store = dist.FileStore(sys.argv[1], ranks)
    elif ranks == 1:
        store = dist.HashStore()
    dist.init_process_group(
        "nccl", store=store, rank=rank, world_size=ranks, device_id=device
    )
    values = torch.arange(1024.0, device=device)
    print("all-reduce starts", flush=True)
    dist.all_reduce(values)
    total = int(values.sum().item())
    if os.getenv("MORE_COLLECTIVES"):
        large = torch.ones(ranks << 22, device=device)
        dist.all_to_all_single(torch.empty_like(large), large)
        dist.all_gather_into_tensor(large, torch.ones(1 << 22, device=device))
        torch.cuda.synchronize()
    dist.destroy_process_group()
    if total != ranks * sum(range(1024)):
        sys.exit(f"all-reduce gave {total}")
    print(f"all-reduce passed on {torch.cuda.get_device_name()}")
    print(f"PyTorch {torch.__version__}, NCCL {torch.cuda.nccl.version()}")


if __name__ == "__main__":
    main()
