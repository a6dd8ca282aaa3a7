"""A workload in PyTorch, eager or under `torch.compile`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.func import functional_call, grad, vmap
from torch.nn import functional

from benchmarks.suite.inputs import ADAM_EPSILON, BETA_1, BETA_2, LEARNING_RATE, NORM_EPSILON, Problem
from benchmarks.suite.runs import Run
from benchmarks.suite.torch_models import Cnn, Lstm, Mlp, Network, Transformer, shared_layout
from benchmarks.suite.workloads import WORKLOADS, problem_of

Function = Callable[..., Any]


def cubic(_: Problem) -> Function:
    return lambda x: x * x * x + x * x + x


def tanh3(problem: Problem) -> Function:
    third = grad(grad(grad(torch.tanh)))
    chosen: Function = vmap(third) if problem.data[0].ndim else third
    return chosen


def softmax(problem: Problem) -> Function:
    weight, bias = (torch.tensor(problem.parameters[name]) for name in ("norm.w", "norm.b"))
    return lambda x: functional.layer_norm(x, weight.shape, weight, bias, NORM_EPSILON).softmax(-1)


def per_example(problem: Problem) -> Function:
    network = Mlp(problem)
    parameters = {path: parameter.detach() for path, parameter in network.named_parameters()}
    paths = {id(parameter): path for path, parameter in network.named_parameters()}
    names = {paths[id(parameter)]: name for name, parameter in network.named.items()}

    def loss(parameters: dict[str, Any], row: Any, label: Any) -> Any:
        return functional.cross_entropy(functional_call(network, parameters, (row[None],)), label[None])

    def gradients(x: Any, labels: Any) -> dict[str, Any]:
        found = vmap(grad(loss), (None, 0, 0))(parameters, x, labels)
        return {names[path]: each.mT if each.ndim == 3 else each for path, each in found.items()}

    return gradients


@dataclass
class Call:
    function: Function
    data: list[Any]

    def call(self) -> Any:
        return self.function(*self.data)


class Step:
    """Compiling the loss compiles its backward pass too. Adam is one fused kernel either way."""

    def __init__(self, network: Network, data: list[Any], wrap: Callable[[Function], Function], mixed: bool) -> None:
        def mixed_loss(x: Any, labels: Any) -> Any:
            with torch.autocast(x.device.type, torch.bfloat16):
                logits = network(x.bfloat16())
            return functional.cross_entropy(logits.float(), labels)

        self.named, self.data = network.named, data
        self.loss = wrap(mixed_loss if mixed else lambda x, labels: functional.cross_entropy(network(x), labels))
        self.adam = torch.optim.Adam(self.named.values(), LEARNING_RATE, (BETA_1, BETA_2), ADAM_EPSILON, fused=True)

    def call(self) -> Any:
        self.adam.zero_grad()
        loss = self.loss(*self.data)
        loss.backward()
        self.adam.step()
        return loss.detach()

    def parameters(self) -> dict[str, Any]:
        return {name: shared_layout(parameter.detach()) for name, parameter in self.named.items()}

    def moments(self) -> dict[str, Any]:
        return {name: shared_layout(self.adam.state[parameter]["exp_avg"]) for name, parameter in self.named.items()}


FUNCTIONS = {"cubic": cubic, "tanh3": tanh3, "softmax": softmax, "per_example": per_example}
NETWORKS = {"mlp": Mlp, "cnn": Cnn, "transformer": Transformer, "lstm": Lstm}


def prepare(name: str, size: str, compiled: bool, mixed: bool = False) -> Run:
    # Training on one batch drives gradients and moments into subnormal numbers, which are slow. JAX flushes them too.
    torch.set_flush_denormal(True)
    problem, model = problem_of(name, size), WORKLOADS[name].model
    data = [torch.tensor(each, dtype=torch.int64 if each.dtype.kind == "i" else None) for each in problem.data]

    def wrap(function: Function) -> Function:
        chosen: Function = torch.compile(function, dynamic=False) if compiled else function
        return chosen

    if model in NETWORKS:
        return Step(NETWORKS[model](problem), data, wrap, mixed)
    return Call(wrap(FUNCTIONS[model](problem)), data)
