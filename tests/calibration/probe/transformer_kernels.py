"""Times the kernels of a transformer on one GPU, and prints them as CSV: python3 transformer_kernels.py > FILE.

Each kernel is replayed from a CUDA graph for long enough to reach the power limit, so no host time is counted.
tests/scenarios/test_kernels.c holds scenarios/lib/kernels.lua to the table of an H100."""
import time

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

WARM_S, TIMED_S, CALLS = 0.15, 0.2, 4


def noise(*shape, **options):
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16, **options)


def seconds_of(kernel):
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        kernel()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        for _ in range(CALLS):
            kernel()
    replays = 1
    for span in (0, WARM_S, TIMED_S):
        start = time.perf_counter()
        for _ in range(replays):
            graph.replay()
        torch.cuda.synchronize()
        each = (time.perf_counter() - start) / replays
        replays = max(2, int(max(span, WARM_S) / each))
    return each / CALLS


def report(kernel, shape, seconds):
    print(kernel, *shape, *[""] * (6 - len(shape)), f"{seconds * 1e6:.1f}", sep=",", flush=True)


def attention(name, backend, sequences, heads, kv_heads, seq, key_size, value_size):
    query = noise(sequences, heads, seq, key_size, requires_grad=True)
    key = noise(sequences, kv_heads, seq, key_size, requires_grad=True)
    value = noise(sequences, kv_heads, seq, value_size, requires_grad=True)
    gradient = noise(sequences, heads, seq, value_size)

    def forward():
        with sdpa_kernel(backend):
            return scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=heads != kv_heads)

    shape = sequences, heads, kv_heads, seq, key_size, value_size
    both = seconds_of(lambda: torch.autograd.grad(forward(), (query, key, value), gradient))
    alone = seconds_of(forward)
    report(name + "_forward", shape, alone)
    report(name + "_backward", shape, both - alone)


def grouped(experts, rows, inputs, outputs):
    """A linear layer of each expert: forward, the input's gradient, and the weights'."""
    tokens, gradient = noise(experts * rows, inputs), noise(experts * rows, outputs)
    weights = noise(experts, outputs, inputs)
    ends = torch.arange(1, experts + 1, device="cuda", dtype=torch.int32) * rows
    shape = experts, rows, inputs, outputs
    report("grouped_forward", shape, seconds_of(lambda: torch._grouped_mm(tokens, weights.mT, offs=ends)))
    report("grouped_backward", shape, seconds_of(lambda: (torch._grouped_mm(gradient, weights, offs=ends),
                                                          torch._grouped_mm(gradient.T, tokens, offs=ends))))


def linear(rows, inputs, outputs):
    tokens, weights, gradient = noise(rows, inputs), noise(outputs, inputs), noise(rows, outputs)
    shape = 1, rows, inputs, outputs
    report("linear_forward", shape, seconds_of(lambda: tokens @ weights.T))
    report("linear_backward", shape, seconds_of(lambda: (gradient @ weights, gradient.T @ tokens)))
    one = torch.ones((), device="cuda")
    narrow_tokens, narrow_weights = tokens.to(torch.float8_e4m3fn), weights.to(torch.float8_e4m3fn)
    report("fp8_forward", shape, seconds_of(
        lambda: torch._scaled_mm(narrow_tokens, narrow_weights.T, one, one, out_dtype=torch.bfloat16)))


def streaming(rows, width):
    """Fused kernels that the memory bounds."""
    left, right, order = noise(rows, width), noise(rows, width), torch.randperm(rows, device="cuda")
    gate = torch.compile(lambda a, b: torch.nn.functional.silu(a) * b, dynamic=False)
    permute = torch.compile(lambda a, index: a[index], dynamic=False)
    report("gate", (rows, width), seconds_of(lambda: gate(left, right)))
    report("norm", (rows, width), seconds_of(lambda: torch.nn.functional.rms_norm(left, (width,), right[0])))
    report("permute", (rows, width), seconds_of(lambda: permute(left, order)))


def unfused(experts, rows, width):
    """What Megatron leaves to eager PyTorch in gpt-oss's experts: limits on a gate's inputs, and each expert's bias,
    weighted by the router in 32 bits. Forward and backward together."""
    gates = noise(experts * rows, 2 * width, requires_grad=True)
    outputs = noise(experts * rows, width, requires_grad=True)
    biases = [noise(width, requires_grad=True) for _ in range(experts)]
    weights = torch.rand(experts * rows, 1, device="cuda", requires_grad=True)

    def clamp():
        gate, linear = gates.chunk(2, -1)
        torch.autograd.grad(torch.cat((gate.clamp(max=7), linear.clamp(-7, 7)), -1), gates, gates)

    def bias():
        parts = [own + b * weight for own, b, weight in zip(outputs.split(rows), biases, weights.split(rows))]
        torch.autograd.grad(torch.cat(parts).bfloat16(), [outputs, weights, *biases], outputs)

    report("clamp", (experts, rows, 2 * width), seconds_of(clamp))
    report("expert_bias", (experts, rows, width), seconds_of(bias))


def main():
    print("kernel,a,b,c,d,e,f,time_us")
    shapes = [(16384 // seq, 32, 32, seq, size, size) for size in (64, 128) for seq in (512, 2048, 8192)]
    shapes += [(1, 32, 8, 8192, 128, 128), (1, 8, 1, 8192, 128, 128), (1, 16, 16, 32768, 128, 128),
               (1, 4, 4, 4096, 64, 64), (1, 8, 8, 4096, 128, 128), (1, 64, 4, 4096, 128, 128),
               (4, 64, 8, 4096, 64, 64), (1, 16, 16, 2048, 128, 128)]
    for shape in shapes:
        attention("flash2", SDPBackend.FLASH_ATTENTION, *shape)
        attention("cudnn", SDPBackend.CUDNN_ATTENTION, *shape)
    for experts, inputs, outputs in (8, 2048, 1536), (8, 768, 2048), (16, 2880, 5760), (4, 4096, 3072), \
            (32, 7168, 4096), (4, 2048, 7168):
        for rows in 128, 512, 2048, 8192:
            if experts * rows <= 65536:
                grouped(experts, rows, inputs, outputs)
    for rows in 2048, 8192:
        for inputs, outputs in (2048, 768), (512, 2048), (4096, 6144), (4096, 28672), (7168, 8192), (16384, 13312):
            linear(rows, inputs, outputs)
    for rows, width in (4096, 2048), (8192, 8192), (32768, 7168):
        streaming(rows, width)
    for experts, rows in (16, 1024), (16, 4096), (2, 32768):
        unfused(experts, rows, 2880)
    attention("cudnn", SDPBackend.CUDNN_ATTENTION, 1, 128, 128, 4096, 192, 128)


if __name__ == "__main__":
    main()
