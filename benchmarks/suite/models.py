"""The workloads in the interface that keel and JAX share, so that the two run the same source."""

from collections.abc import Callable
from typing import Any

from benchmarks.suite.inputs import ADAM_EPSILON, BETA_1, BETA_2, LEARNING_RATE, NORM_EPSILON

Parameters = dict[str, Any]
State = tuple[Parameters, Parameters, Parameters, Any]


def dense(p: Parameters, name: str, x: Any) -> Any:
    return x @ p[f"{name}.w"] + p[f"{name}.b"]


class Models:
    """`top` is the module `keel` or `jax`."""

    def __init__(self, top: Any, depth: int, heads: int) -> None:
        self.top, self.np, self.lax, self.nn = top, top.numpy, top.lax, top.nn
        self.depth, self.heads = depth, heads

    def layer_norm(self, p: Parameters, name: str, x: Any) -> Any:
        centred = x - x.mean(-1, keepdims=True)
        variance = (centred * centred).mean(-1, keepdims=True)
        return centred * self.lax.rsqrt(variance + NORM_EPSILON) * p[f"{name}.w"] + p[f"{name}.b"]

    def cross_entropy(self, logits: Any, labels: Any) -> Any:
        return -(self.nn.one_hot(labels, logits.shape[-1]) * self.nn.log_softmax(logits)).sum(-1).mean()

    def cubic(self, x: Any) -> Any:
        return x * x * x + x * x + x

    def tanh3(self, x: Any) -> Any:
        third = self.top.grad(self.top.grad(self.top.grad(self.np.tanh)))
        return self.top.vmap(third)(x) if x.ndim else third(x)

    def softmax(self, p: Parameters, x: Any) -> Any:
        return self.nn.softmax(self.layer_norm(p, "norm", x))

    def mlp(self, p: Parameters, x: Any) -> Any:
        for layer in range(self.depth):
            x = self.nn.relu(dense(p, f"hidden{layer}", x))
        return dense(p, "head", x)

    def cnn(self, p: Parameters, x: Any) -> Any:
        layout, window = ("NHWC", "HWIO", "NHWC"), (1, 2, 2, 1)
        for layer in range(self.depth):
            x = self.lax.conv_general_dilated(x, p[f"conv{layer}.w"], (1, 1), "SAME", dimension_numbers=layout)
            x = self.nn.relu(x + p[f"conv{layer}.b"])
            x = self.lax.reduce_window(x, -self.np.inf, self.lax.max, window, window, "VALID")
        return dense(p, "head", self.nn.relu(dense(p, "hidden", x.reshape(len(x), -1))))

    def attention(self, qkv: Any) -> Any:
        batch, length, _ = qkv.shape
        q, k, v = (part.reshape(batch, length, self.heads, -1) for part in self.np.split(qkv, 3, axis=-1))
        weights = self.nn.softmax(self.np.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5)
        return self.np.einsum("bhqk,bkhd->bqhd", weights, v).reshape(batch, length, -1)

    def transformer(self, p: Parameters, x: Any) -> Any:
        for block in range(self.depth):
            qkv = dense(p, f"qkv{block}", self.layer_norm(p, f"attention_norm{block}", x))
            x = x + dense(p, f"mix{block}", self.attention(qkv))
            hidden = dense(p, f"up{block}", self.layer_norm(p, f"mlp_norm{block}", x))
            x = x + dense(p, f"down{block}", self.nn.gelu(hidden))
        return dense(p, "head", x.mean(1))

    def lstm(self, p: Parameters, x: Any) -> Any:
        def cell(state: tuple[Any, Any], x_t: Any) -> tuple[tuple[Any, Any], None]:
            h, c = state
            i, f, g, o = self.np.split(x_t @ p["input.w"] + h @ p["state.w"] + p["input.b"], 4, axis=-1)
            c = self.nn.sigmoid(f) * c + self.nn.sigmoid(i) * self.np.tanh(g)
            return (self.nn.sigmoid(o) * self.np.tanh(c), c), None

        zeros = self.np.zeros((x.shape[1], len(p["state.w"])), x.dtype)
        (h, _), _ = self.lax.scan(cell, (zeros, zeros), x)
        return dense(p, "head", h)

    def per_example(self, p: Parameters, x: Any, labels: Any) -> Any:
        gradient = self.top.grad(lambda p, row, label: self.cross_entropy(self.mlp(p, row), label))
        return self.top.vmap(gradient, (None, 0, 0))(p, x, labels)

    def mixed(self, model: Callable[[Parameters, Any], Any]) -> Callable[[Parameters, Any], Any]:
        """The model in bfloat16, between float32 parameters and float32 logits, as `keel.fit` runs one."""

        def mixed(p: Parameters, x: Any) -> Any:
            narrow = {name: value.astype(self.np.bfloat16) for name, value in p.items()}
            return model(narrow, x.astype(self.np.bfloat16)).astype(self.np.float32)

        return mixed

    def step(self, model: Callable[[Parameters, Any], Any]) -> Callable[[State, Any, Any], tuple[State, Any]]:
        """Forward, backward and Adam. The state is the parameters, their two moments and the count of steps."""

        def step(state: State, x: Any, labels: Any) -> tuple[State, Any]:
            p, m, v, count = state
            loss, g = self.top.value_and_grad(lambda p: self.cross_entropy(model(p, x), labels))(p)
            count = count + 1
            m = {name: BETA_1 * m[name] + (1 - BETA_1) * g[name] for name in p}
            v = {name: BETA_2 * v[name] + (1 - BETA_2) * g[name] * g[name] for name in p}
            rate, unbias = LEARNING_RATE / (1 - BETA_1**count), 1 / (1 - BETA_2**count)
            p = {name: p[name] - rate * m[name] / (self.np.sqrt(v[name] * unbias) + ADAM_EPSILON) for name in p}
            return (p, m, v, count), loss

        return step
