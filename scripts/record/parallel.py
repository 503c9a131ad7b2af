"""Profiles one step of a small GPT under each of PyTorch's kinds of parallelism.

    torchrun --nproc-per-node 4 scripts/record/parallel.py FOLDER KIND...

Where there is one GPU, the ranks share it and NCCL takes each for a host of its own. The traces then show truly what
waits for what, and how large each collective is, but their times mean nothing.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import torch
import torch.distributed as dist
from programs import Block, Gpt, Step, training
from torch import Tensor, nn
from torch.distributed import fsdp
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp.wrap import ModuleWrapPolicy
from torch.distributed.nn.functional import all_to_all_single
from torch.distributed.tensor import parallel
from torch.profiler import _ExperimentalConfig, profile, schedule

VOCAB = 8192


def small_gpt() -> Gpt:
    return Gpt(3, 1024, VOCAB).cuda()


def step_of(model: nn.Module, batch: int = 8, seq: int = 1024) -> Step:
    tokens = torch.randint(VOCAB, (batch, seq), device="cuda")
    return training(model, lambda: model(tokens), autocast=True)


def sharded(model: Gpt, mesh: dist.DeviceMesh | None = None) -> Gpt:
    for module in [*model.blocks, model]:
        fsdp.fully_shard(module, mesh=mesh, mp_policy=fsdp.MixedPrecisionPolicy(torch.bfloat16))
    return model


def mesh_of(outer: str, inner: str) -> dist.DeviceMesh:
    return init_device_mesh("cuda", (dist.get_world_size() // 2, 2), mesh_dim_names=(outer, inner))


def fsdp1() -> Step:
    policy, precision = ModuleWrapPolicy({Block}), fsdp.MixedPrecision(torch.bfloat16)
    return step_of(fsdp.FullyShardedDataParallel(small_gpt(), auto_wrap_policy=policy, mixed_precision=precision))


def tensor_and_data() -> Step:
    model, mesh = small_gpt(), mesh_of("a", "b")
    for block in model.blocks:
        plan = {"up": parallel.ColwiseParallel(), "down": parallel.RowwiseParallel()}
        parallel.parallelize_module(block, mesh["b"], plan)
    tokens, model = torch.randint(VOCAB, (8, 1024), device="cuda"), sharded(model, mesh["a"])
    optimizer = torch.optim.AdamW(model.parameters(), foreach=False)
    return lambda: (model(tokens).backward(), optimizer.step(), optimizer.zero_grad())


def pipeline() -> Step:
    from torch.distributed.pipelining import PipelineStage, Schedule1F1B

    rank, block = dist.get_rank(), Block(1024).cuda().bfloat16()
    stage = PipelineStage(block, rank, dist.get_world_size(), torch.device("cuda"))
    plan, optimizer = Schedule1F1B(stage, 4, nn.functional.mse_loss), torch.optim.AdamW(block.parameters())
    x = torch.randn(16, 1024, 1024, device="cuda", dtype=torch.bfloat16)
    return lambda: (plan.step(x) if rank == 0 else plan.step(target=x), optimizer.step(), optimizer.zero_grad())


def by_hand() -> Step:
    """An all-to-all, a send, and gradients that the program reduces itself."""
    block, rank = Block(1024).cuda(), dist.get_rank()
    x, token = torch.randn(8, 512, 1024, device="cuda"), torch.zeros(1 << 18, device="cuda")

    def step() -> None:
        y: Tensor = block(x)
        all_to_all_single(torch.empty_like(y), y).sum().backward()
        for parameter in block.parameters():
            dist.all_reduce(parameter.grad)
        (dist.recv if rank % 2 else dist.send)(token, rank ^ 1)
        dist.barrier()

    return step


def example() -> Step:
    return step_of(nn.parallel.DistributedDataParallel(Gpt(4, 4096, VOCAB).cuda().bfloat16()), 4, 2048)


KINDS: dict[str, Callable[[], Step]] = {
    "ddp": lambda: step_of(nn.parallel.DistributedDataParallel(small_gpt())),
    "fsdp1": fsdp1,
    "fsdp2": lambda: step_of(sharded(small_gpt())),
    "hsdp": lambda: step_of(sharded(small_gpt(), mesh_of("a", "b"))),
    "tp_fsdp": tensor_and_data,
    "pipeline": pipeline,
    "by_hand": by_hand,
    "example": example,
}


def record(step: Step, path: Path) -> None:
    plan, events = schedule(wait=2, warmup=2, active=1, repeat=1), _ExperimentalConfig(enable_cuda_sync_events=True)
    with profile(schedule=plan, record_shapes=True, experimental_config=events) as profiler:
        for _ in range(5):
            step()
            torch.cuda.synchronize()
            profiler.step()
    path.parent.mkdir(parents=True, exist_ok=True)
    profiler.export_chrome_trace(str(path))


def main(folder: Path, kinds: list[str]) -> None:
    rank = int(os.environ["RANK"])
    if torch.cuda.device_count() == 1:
        os.environ.update(NCCL_HOSTID=f"rank{rank}", NCCL_SOCKET_IFNAME="lo")
    torch.cuda.set_device(rank % torch.cuda.device_count())
    dist.init_process_group("nccl")
    for kind in kinds:
        record(KINDS[kind](), folder / f"{kind}_{dist.get_world_size()}" / f"rank{rank}.json.gz")
    dist.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
