"""The networks in PyTorch's own layers, loaded with a problem's parameters."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from benchmarks.suite.inputs import NORM_EPSILON, Problem


class Network(nn.Module):
    """`named` holds each trained parameter under its name in the problem."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self.problem, self.depth, self.heads = problem, problem.depth, problem.heads
        self.named: dict[str, Any] = {}
        self.head = self.linear("head")

    def load(self, name: str, parameter: Any) -> None:
        shared_layout(parameter.detach()).copy_(torch.from_numpy(self.problem.parameters[name]))
        self.named[name] = parameter

    def loaded(self, name: str, make: Callable[..., Any]) -> Any:
        layer = make(*self.problem.parameters[f"{name}.w"].shape)
        self.load(f"{name}.w", layer.weight)
        self.load(f"{name}.b", layer.bias)
        return layer

    def linear(self, name: str) -> Any:
        return self.loaded(name, nn.Linear)


def shared_layout(tensor: Any) -> Any:
    """A view of a parameter, or of a batch of matrices, with the axes in the order that `Problem` has."""
    if tensor.ndim == 4:
        return tensor.permute(2, 3, 1, 0)
    return tensor.mT if tensor.ndim > 1 else tensor


class Mlp(Network):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.hidden = nn.ModuleList(self.linear(f"hidden{layer}") for layer in range(self.depth))

    def forward(self, x: Any) -> Any:
        for layer in self.hidden:
            x = layer(x).relu_()
        return self.head(x)


def _convolution(height: int, width: int, inputs: int, outputs: int) -> Any:
    layer: Any = nn.Conv2d(inputs, outputs, (height, width), padding=(height // 2, width // 2))
    return layer.to(memory_format=torch.channels_last)


class Cnn(Network):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.convolutions = nn.ModuleList(self.loaded(f"conv{layer}", _convolution) for layer in range(self.depth))
        self.hidden = self.linear("hidden")

    def forward(self, x: Any) -> Any:
        # NHWC memory is the channels-last form of NCHW, so neither permutation copies.
        x = x.permute(0, 3, 1, 2)
        for convolution in self.convolutions:
            x = functional.max_pool2d(convolution(x).relu_(), 2)
        return self.head(self.hidden(x.permute(0, 2, 3, 1).flatten(1)).relu_())


class Transformer(Network):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.blocks: Any = nn.ModuleList(self._block(block) for block in range(self.depth))

    def _block(self, block: int) -> Any:
        norms = {
            name: self.loaded(f"{name}{block}", lambda width: nn.LayerNorm(width, NORM_EPSILON))
            for name in ("attention_norm", "mlp_norm")
        }
        return nn.ModuleDict(norms | {name: self.linear(f"{name}{block}") for name in ("qkv", "mix", "up", "down")})

    def forward(self, x: Any) -> Any:
        for block in self.blocks:
            parts = block.qkv(block.attention_norm(x)).unflatten(-1, (3, self.heads, -1)).unbind(2)
            q, k, v = (part.transpose(1, 2) for part in parts)
            x = x + block.mix(functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
            x = x + block.down(functional.gelu(block.up(block.mlp_norm(x)), approximate="tanh"))
        return self.head(x.mean(1))


class Lstm(Network):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.cells: Any = nn.LSTM(len(problem.parameters["input.w"]), len(problem.parameters["state.w"]))
        self.load("input.w", self.cells.weight_ih_l0)
        self.load("input.b", self.cells.bias_ih_l0)
        self.load("state.w", self.cells.weight_hh_l0)
        # nn.LSTM has a second bias, which the shared model lacks.
        self.cells.bias_hh_l0.requires_grad_(False).zero_()

    def forward(self, x: Any) -> Any:
        _, (h, _) = self.cells(x)
        return self.head(h[0])
