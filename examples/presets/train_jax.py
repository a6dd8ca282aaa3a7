"""`modelyard job submit examples/presets --entry train_jax.py --environment jax`"""

import jax
import mlflow
import optax
from flax import nnx
from rings import TEST, TRAIN

keys = nnx.Rngs(0)
model = nnx.Sequential(nnx.Linear(2, 64, rngs=keys), nnx.relu, nnx.Linear(64, 3, rngs=keys))
optimizer = nnx.Optimizer(model, optax.adam(0.02), wrt=nnx.Param)


def loss_of(model: nnx.Sequential) -> jax.Array:
    return optax.softmax_cross_entropy_with_integer_labels(model(TRAIN[0]), TRAIN[1]).mean()


@nnx.jit
def update(model: nnx.Sequential, optimizer: nnx.Optimizer) -> jax.Array:
    loss, gradients = nnx.value_and_grad(loss_of)(model)
    optimizer.update(model, gradients)
    return loss


with mlflow.start_run():
    for step in range(200):
        loss = update(model, optimizer)
        if step % 10 == 0:
            mlflow.log_metric("loss", float(loss), step=step)
    mlflow.log_metric("test_accuracy", float((model(TEST[0]).argmax(axis=1) == TEST[1]).mean()))
