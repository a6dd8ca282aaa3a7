"""A workload under the `jit` of keel or of JAX."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.suite.models import Models, Parameters
from benchmarks.suite.workloads import WORKLOADS, problem_of


@dataclass
class Call:
    function: Any
    arguments: tuple[Any, ...]

    def call(self) -> Any:
        result = self.function(*self.arguments)
        # The results of one computation become ready together, so waiting for one is the cheapest way to wait.
        (result["head.w"] if type(result) is dict else result).block_until_ready()
        return result


class Step(Call):
    """`function(state, x, labels)` gives the next state and the loss, and may delete the state that it is given."""

    def call(self) -> Any:
        state, x, labels = self.arguments
        state, loss = self.function(state, x, labels)
        self.arguments = state, x, labels
        return loss.block_until_ready()

    def parameters(self) -> Parameters:
        return dict(self.arguments[0][0])

    def moments(self) -> Parameters:
        return dict(self.arguments[0][1])


def prepare(name: str, size: str = "stated", framework: str = "keel", donate: bool = True, mixed: bool = False) -> Call:
    """The jitted function, not yet traced, and its arguments. Nothing is compiled on the way."""
    problem, top = problem_of(name, size), importlib.import_module(framework)
    models = Models(top, problem.depth, problem.heads)
    model, p = getattr(models, WORKLOADS[name].model), problem.parameters

    def placed(*arguments: Any) -> tuple[Any, ...]:
        return tuple(top.block_until_ready(top.device_put(arguments)))

    if not WORKLOADS[name].trains:
        return Call(top.jit(model), placed(p, *problem.data) if p else placed(*problem.data))
    m, v = ({name: np.zeros_like(value) for name, value in p.items()} for _ in range(2))
    step = top.jit(models.step(models.mixed(model) if mixed else model), donate_argnums=(0,) if donate else ())
    return Step(step, placed((p, m, v, np.zeros((), np.float32)), *problem.data))
