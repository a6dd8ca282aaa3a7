"""The workloads that people write in plain NumPy, working in place where that saves a temporary."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.suite.inputs import ADAM_EPSILON, BETA_1, BETA_2, LEARNING_RATE, NORM_EPSILON, Arrays, Problem
from benchmarks.suite.runs import Run
from benchmarks.suite.workloads import WORKLOADS, problem_of


def cubic(_: Arrays, x: Any) -> Any:
    return x * x * x + x * x + x


def _softmax_in_place(x: Any) -> Any:
    x -= x.max(-1, keepdims=True)
    np.exp(x, out=x)
    x /= x.sum(-1, keepdims=True)
    return x


def softmax(p: Arrays, x: Any) -> Any:
    y = x - x.mean(-1, keepdims=True)
    y /= np.sqrt(np.vecdot(y, y)[:, None] / y.shape[-1] + NORM_EPSILON)
    y *= p["norm.w"]
    y += p["norm.b"]
    return _softmax_in_place(y)


@dataclass
class Call:
    function: Callable[..., Any]
    problem: Problem

    def call(self) -> Any:
        return self.function(self.problem.parameters, *self.problem.data)


class MlpStep:
    def __init__(self, problem: Problem) -> None:
        self.p, self.data, self.count = problem.parameters, problem.data, 0
        self.m, self.v = ({name: np.zeros_like(value) for name, value in self.p.items()} for _ in range(2))
        self.layers = [*(f"hidden{layer}" for layer in range(problem.depth)), "head"]

    def call(self) -> Any:
        x, labels = self.data
        self.count += 1
        seen = []
        for layer in self.layers:
            seen.append(x)
            x = x @ self.p[f"{layer}.w"]
            x += self.p[f"{layer}.b"]
            if layer != "head":
                np.maximum(x, 0, out=x)
        slope, chosen = _softmax_in_place(x), (np.arange(len(x)), labels)
        loss = -np.log(slope[chosen]).mean()
        slope[chosen] -= 1
        slope /= len(slope)
        for layer in reversed(self.layers):
            x = seen.pop()
            of_weights, of_bias = x.T @ slope, slope.sum(0)
            if seen:
                slope = slope @ self.p[f"{layer}.w"].T
                slope *= x > 0
            self._adam(f"{layer}.w", of_weights)
            self._adam(f"{layer}.b", of_bias)
        return loss

    def _adam(self, name: str, g: Any) -> None:
        """Overwrites the gradient."""
        m, v = self.m[name], self.v[name]
        g *= 1 - BETA_1
        m *= BETA_1
        m += g
        g *= g
        g *= (1 - BETA_2) / (1 - BETA_1) ** 2
        v *= BETA_2
        v += g
        bias = (1 - BETA_2**self.count) ** 0.5
        np.sqrt(v, out=g)
        g += ADAM_EPSILON * bias
        np.divide(m, g, out=g)
        g *= LEARNING_RATE * bias / (1 - BETA_1**self.count)
        self.p[name] -= g

    def parameters(self) -> Arrays:
        return self.p

    def moments(self) -> Arrays:
        return self.m


def prepare(name: str, size: str) -> Run:
    problem, model = problem_of(name, size), WORKLOADS[name].model
    if not WORKLOADS[name].in_numpy:
        raise ValueError(f"{name} has no NumPy version.")
    return MlpStep(problem) if model == "mlp" else Call({"cubic": cubic, "softmax": softmax}[model], problem)
