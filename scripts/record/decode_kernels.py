"""Times the kernels of an inference server's steps in CUDA graphs, and prints a table. Needs PyTorch and a GPU.

    python3 scripts/record/decode_kernels.py > kernels.csv

Each graph goes through enough copies of its weights or keys that none is found in the L2 cache.

    kernel              a         b         c           d         e
    add, norm           tokens    width
    gemm_PRECISION      m         n         k
    experts_PRECISION   tokens    n         k           experts   experts of a token
    attention_LIBRARY   requests  heads     kv heads    context   head size
    layer               requests  hidden    ffn         context   heads, of which a quarter have keys
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import pynvml
import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

COLD_BYTES = 300e6
FP8 = torch.float8_e4m3fn
Launch = Callable[[], object]


def noise(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    return (torch.randn(*shape, device="cuda", dtype=torch.bfloat16) / 8).to(dtype)


def copies_for(size: float) -> int:
    return max(2, min(200, int(COLD_BYTES / size) + 1))


def report(kernel: str, sizes: tuple[int, ...], launches: list[Launch], seconds: float = 0.05) -> None:
    """The power is read only after a long run, as the GPU averages it over a second."""
    try:
        launches[0]()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for launch in launches * max(1, 20 // len(launches)):
                launch()
    except RuntimeError as error:
        print(kernel, sizes, str(error)[:100], file=sys.stderr)
        return
    start, end, replays = torch.cuda.Event(True), torch.cuda.Event(True), 3
    for _ in range(2):
        began = time.perf_counter()
        start.record()
        for _ in range(replays):
            graph.replay()
        end.record()
        end.synchronize()
        each = start.elapsed_time(end) * 1e3 / replays / len(launches) / max(1, 20 // len(launches))
        replays = max(3, int(replays * seconds / (time.perf_counter() - began)))
    watts = pynvml.nvmlDeviceGetPowerUsage(pynvml.nvmlDeviceGetHandleByIndex(0)) / 1e3 if seconds > 1 else ""
    print(kernel, *sizes, *[""] * (5 - len(sizes)), f"{each:.2f}", watts, sep=",", flush=True)


def small_kernels() -> None:
    for tokens in (1, 16, 256, 8192):
        rows = [noise(tokens, 8192) for _ in range(copies_for(tokens * 16384))]
        weight = noise(8192)
        report("add", (tokens, 8192), [partial(torch.add, a, b) for a, b in zip(rows, rows[1:] + rows[:1])])
        report("norm", (tokens, 8192), [partial(functional.rms_norm, row, (8192,), weight) for row in rows])


def products() -> None:
    one = torch.ones(1, device="cuda")
    shapes = ((768, 4096), (1280, 8192), (8192, 1024), (2112, 7168), (4096, 4096), (7168, 8192), (4096, 14336),
              (28672, 4096), (8192, 28672))
    for n, k in shapes:
        for name, dtype in (("bf16", torch.bfloat16), ("fp8", FP8)):
            weights = [noise(n, k, dtype=dtype).t() for _ in range(copies_for(n * k * dtype.itemsize))]
            multiply = torch.mm if name == "bf16" else partial(
                torch._scaled_mm, scale_a=one, scale_b=one, out_dtype=torch.bfloat16, use_fast_accum=True)
            for m in (4, 32, 128, 256, 1024, 8192):
                inputs = noise(m, k, dtype=dtype)
                report("gemm_" + name, (m, n, k), [partial(multiply, inputs, weight) for weight in weights])


def experts() -> None:
    for n, k, count, top_k in ((512, 7168, 256, 8), (7168, 256, 256, 8), (4096, 7168, 32, 1), (1536, 2048, 128, 8),
                               (2048, 768, 128, 8), (5760, 2880, 64, 2), (14336, 4096, 8, 2)):
        weights = [noise(count, n, k).transpose(1, 2) for _ in range(2)]
        for tokens in (4, 32, 256, 2048, 8192):
            inputs, launches = noise(tokens * top_k, k), []
            for copy in range(20):
                chosen = torch.rand(tokens, count, device="cuda").topk(top_k).indices.flatten()
                ends = chosen.bincount(minlength=count).cumsum(0).int()
                launches.append(partial(torch._grouped_mm, inputs, weights[copy % 2], ends))
            report("experts_bf16", (tokens, n, k, count, top_k), launches)


def attend(queries: torch.Tensor, cache: torch.Tensor) -> torch.Tensor:
    return functional.scaled_dot_product_attention(queries, cache[0], cache[1], enable_gqa=True)


def attention() -> None:
    for heads, kv_heads, size in ((32, 8, 128), (8, 1, 128), (64, 4, 128), (64, 8, 64)):
        for requests, context in ((4, 1024), (4, 8192), (32, 1024), (32, 8192), (256, 1024), (128, 8192)):
            queries = noise(requests, heads, 1, size)
            caches = [noise(2, requests, kv_heads, context, size)
                      for _ in range(copies_for(4 * requests * kv_heads * context * size))]
            for name, library in (("flash2", SDPBackend.FLASH_ATTENTION), ("cudnn", SDPBackend.CUDNN_ATTENTION)):
                with sdpa_kernel(library):
                    report("attention_" + name, (requests, heads, kv_heads, context, size),
                           [partial(attend, queries, cache) for cache in caches])


def gate(both: torch.Tensor) -> torch.Tensor:
    left, right = both.chunk(2, -1)
    return functional.silu(left) * right


def add_and_norm(residual: torch.Tensor, update: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    total = residual + update
    return total, functional.rms_norm(total, total.shape[-1:])


def layers() -> None:
    """A decode step through one layer of a Llama, with the fusions of a server. It leaves out the rotation."""
    fused_gate, fused_norm = torch.compile(gate, dynamic=True), torch.compile(add_and_norm, dynamic=True)

    def layer(inputs: torch.Tensor, weights: list[torch.Tensor], cache: torch.Tensor, heads: int) -> torch.Tensor:
        residual, normed = fused_norm(inputs, inputs)
        queries = functional.linear(normed, weights[0])[:, :heads * 128].unflatten(1, (heads, 1, 128))
        residual, normed = fused_norm(residual, functional.linear(attend(queries, cache).flatten(1), weights[1]))
        return functional.linear(fused_gate(functional.linear(normed, weights[2])), weights[3])

    for hidden, ffn in ((2048, 6144), (4096, 14336), (8192, 28672)):
        heads = hidden // 128
        shapes = ((hidden * 3 // 2, hidden), (hidden, hidden), (2 * ffn, hidden), (hidden, ffn))
        weights = [[noise(*shape) for shape in shapes] for _ in range(4)]
        for requests, context in ((4, 1024), (32, 1024), (32, 8192), (256, 1024)):
            inputs = noise(requests, hidden)
            with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
                report("layer", (requests, hidden, ffn, context, heads), seconds=2.5, launches=[
                    partial(layer, inputs, own, noise(2, requests, heads // 4, context, 128), heads)
                    for own in weights])


if __name__ == "__main__":
    pynvml.nvmlInit()
    print("kernel,a,b,c,d,e,time_us,power_w")
    with torch.inference_mode():
        for family in (small_kernels, products, experts, attention, layers):
            family()
