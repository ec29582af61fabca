"""One all-reduce through NCCL, on one GPU."""

import sys

import torch
import torch.distributed as dist


def main() -> None:
    device = torch.device("cuda", 0)
    dist.init_process_group(
        "nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=device
    )
    values = torch.arange(1024.0, device=device)
    dist.all_reduce(values)
    total = int(values.sum().item())
    dist.destroy_process_group()
    if total != sum(range(1024)):
        sys.exit(f"all-reduce gave {total}")
    print(f"all-reduce passed on {torch.cuda.get_device_name()}")
    print(f"PyTorch {torch.__version__}, NCCL {torch.cuda.nccl.version()}")


if __name__ == "__main__":
    main()
