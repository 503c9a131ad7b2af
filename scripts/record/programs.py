"""PyTorch programs to profile. Each builds its model on the GPU and returns a function that runs one step."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

Step = Callable[[], object]
HEAD_SIZE = 64


class Block(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.before_attention, self.before_mlp = nn.LayerNorm(hidden), nn.LayerNorm(hidden)
        self.qkv, self.out = nn.Linear(hidden, 3 * hidden, bias=False), nn.Linear(hidden, hidden, bias=False)
        self.up, self.down = nn.Linear(hidden, 4 * hidden, bias=False), nn.Linear(4 * hidden, hidden, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.before_attention(x)).unflatten(-1, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        x = x + self.out(functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.down(functional.gelu(self.up(self.before_mlp(x))))


class Gpt(nn.Module):
    def __init__(self, layers: int, hidden: int, vocab: int) -> None:
        super().__init__()
        self.embedding, self.head = nn.Embedding(vocab, hidden), nn.Linear(hidden, vocab, bias=False)
        self.blocks = nn.ModuleList(Block(hidden) for _ in range(layers))

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens)
        for block in self.blocks:
            x = block(x)
        return functional.cross_entropy(self.head(x).flatten(0, 1), tokens.flatten())


def training(model: nn.Module, loss: Callable[[], Tensor], autocast: bool = False, fused: bool = True) -> Step:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=fused or None)

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16, enabled=autocast):
            value = loss()
        value.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def gpt(layers: int, hidden: int, batch: int, seq: int, compiled: bool = False) -> Step:
    model = Gpt(layers, hidden, 32000).bfloat16()
    tokens, run = torch.randint(32000, (batch, seq)), torch.compile(model) if compiled else model
    return training(model, lambda: run(tokens))


def vision(name: str, batch: int, autocast: bool = True, from_host: bool = False) -> Step:
    import torchvision

    model = torchvision.models.get_model(name)
    images = torch.randn(batch, 3, 224, 224, device="cpu" if from_host else "cuda")
    labels = torch.randint(1000, (batch,))
    return training(model, lambda: functional.cross_entropy(model(images.cuda()), labels), autocast, fused=False)


def language(kind: str, batch: int, seq: int, **shape: int) -> Step:
    import transformers

    config = transformers.AutoConfig.for_model(kind, **shape)
    task = transformers.AutoModelForMaskedLM if kind == "bert" else transformers.AutoModelForCausalLM
    model, tokens = task.from_config(config), torch.randint(config.vocab_size, (batch, seq))
    return training(model, lambda: model(input_ids=tokens, labels=tokens).loss, autocast=True)


def generation(kind: str, batch: int, **shape: int) -> Step:
    import transformers

    config = transformers.AutoConfig.for_model(kind, **shape)
    model = transformers.AutoModelForCausalLM.from_config(config).bfloat16().eval()
    prompt = torch.randint(config.vocab_size, (batch, 64))
    return lambda: model.generate(prompt, min_new_tokens=4, max_new_tokens=4, do_sample=False, pad_token_id=0)


def recurrent(batch: int) -> Step:
    cell, inputs = nn.LSTMCell(512, 512), torch.randn(64, batch, 512)

    def loss() -> Tensor:
        state = cell(inputs[0])
        for row in inputs[1:]:
            state = cell(row, state)
        return state[0].square().mean()

    return training(cell, loss)


def graphed(layers: int, hidden: int, batch: int, seq: int) -> Step:
    model, tokens = Gpt(layers, hidden, 32000).bfloat16(), torch.randint(32000, (batch, seq))
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.no_grad():
        with torch.cuda.stream(side):
            model(tokens)
        torch.cuda.synchronize()
        with torch.cuda.graph(graph):
            model(tokens)
    return lambda: (model, tokens, graph.replay())


def two_streams() -> Step:
    """Uploads the next batch on a stream of its own, as a prefetching data loader does."""
    model = nn.Sequential(*(nn.Linear(4096, 4096) for _ in range(12))).bfloat16()
    host, side = torch.randn(16384, 4096, device="cpu").bfloat16().pin_memory(), torch.cuda.Stream()
    batches = [host.cuda(), host.cuda()]
    train = training(model, lambda: model(batches[0]).square().mean())

    def step() -> None:
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            batches[1].copy_(host, non_blocking=True)
        train()
        torch.cuda.current_stream().wait_stream(side)
        batches.reverse()

    return step


LLAMA = {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 8, "num_attention_heads": 16}

# The programs with which the replay's constants were set.
FITTED: dict[str, Callable[[], Step]] = {
    "gpt_small": partial(gpt, 12, 512, 2, 256),
    "gpt_wide": partial(gpt, 6, 4096, 4, 2048),
    "gpt_graph": partial(graphed, 24, 2048, 8, 1),
    "gpt_graph_prefill": partial(graphed, 12, 2048, 4, 1024),
    "resnet18_small": partial(vision, "resnet18", 4),
    "resnet50": partial(vision, "resnet50", 192),
    "mobilenet": partial(vision, "mobilenet_v3_large", 8),
    "bert_small": partial(language, "bert", 4, 128),
    "llama": partial(language, "llama", 4, 2048, **LLAMA),
    "llama_generate": partial(generation, "llama", 4, **LLAMA),
    "lstm": partial(recurrent, 32),
    "two_streams": two_streams,
}

# Those on which its errors are measured.
LEFT_OUT: dict[str, Callable[[], Step]] = {
    "vit": partial(vision, "vit_b_16", 128),
    "convnext": partial(vision, "convnext_base", 96),
    "vgg_fp32_from_host": partial(vision, "vgg16", 64, autocast=False, from_host=True),
    "gpt2": partial(language, "gpt2", 16, 1024),
    "gpt_compiled": partial(gpt, 4, 2048, 8, 2048, compiled=True),
    "gpt_graph_batch": partial(graphed, 16, 4096, 64, 1),
    "densenet_small": partial(vision, "densenet121", 4),
    "swin_small": partial(vision, "swin_t", 2),
    "opt_small": partial(language, "opt", 2, 128),
    "qwen_generate": partial(generation, "qwen2", 2, num_key_value_heads=4, **LLAMA),
}
