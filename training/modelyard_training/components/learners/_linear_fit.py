"""Penalised linear and logistic regression. keel gives the loss and its gradient, and L-BFGS-B descends."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import keel
import keel.numpy as knp
from keel.nn import losses
from modelyard_training.components.learners._design import Batch, Design, product

_GRADIENT_TOLERANCE = 2e-6
# Sums in float32 cannot show a smaller relative gain than this.
_LOSS_TOLERANCE = 1e-10
_MEMORY = 15


@dataclass(frozen=True)
class LinearFit:
    """`weights` has a row for each feature, and a column for each class or for the one predicted number."""

    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    iterations: int
    converged: bool


def _loss(parameters: keel.Array, batch: Batch, y: keel.Array, classes: int) -> keel.Array:
    outputs = product(batch, parameters[:-1]) + parameters[-1]
    if classes > 2:
        each = losses.cross_entropy(outputs, y)
    elif classes:
        each = knp.logaddexp(0.0, knp.where(y == 1, -outputs[:, 0], outputs[:, 0]))
    else:
        each = 0.5 * (outputs[:, 0] - y) ** 2
    return each * batch.present


@partial(keel.jit, static_argnums=3)
def _losses_and_gradient(
    parameters: keel.Array, batch: Batch, y: keel.Array, classes: int
) -> tuple[keel.Array, keel.Array]:
    """The rows' losses are summed outside, in float64, so that a line search can see the last small gains."""
    each, pull_back = keel.vjp(lambda at: _loss(at, batch, y, classes), parameters)
    return each, pull_back(knp.ones_like(each))[0]


def fit_linear(
    design: Design,
    y: NDArray[Any],
    classes: int,
    *,
    l1: float,
    l2: float,
    iterations: int,
    watch: Callable[[int, float], object] = lambda iteration, loss: None,
) -> LinearFit:
    """Minimises the sum of the rows' losses + l1 |w| + l2 w² / 2. `classes` is 0 for regression."""
    from scipy.optimize import Bounds, minimize
    from threadpoolctl import threadpool_limits

    rows, outputs = design.rows, classes if classes > 2 else 1
    targets = design.batched(y.astype(np.int32 if classes else np.float32))
    # Padding and unused words have no weight to find. The last row is the bias, which is not penalised.
    free = np.append(np.flatnonzero(design.mean_squares), design.width)
    penalised = np.repeat(free < design.width, outputs)
    # Dividing each weight by the root of its curvature evens out rare words and common numbers.
    curvature = np.append(design.mean_squares, 1)[free] * (0.1 if classes else 1) + l2 / rows
    units = np.repeat(curvature**-0.5, outputs)
    slopes = np.where(penalised, l1 / rows, 0) * units

    def unpack(point: NDArray[np.float64]) -> NDArray[np.float32]:
        """With L1, a weight is the difference of two variables that are not negative, which makes the loss smooth."""
        parameters = np.zeros((design.width + 1, outputs), np.float32)
        parameters[free] = (units * (np.subtract(*np.split(point, 2)) if l1 else point)).reshape(-1, outputs)
        return parameters

    def objective(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        parameters = unpack(point)
        weights = np.where(penalised, parameters[free].ravel(), 0).astype(np.float64)
        loss, gradient = l2 / 2 * float(np.square(weights).sum()), l2 * weights
        for batch, target in zip(design.batches, targets, strict=True):
            each, part = _losses_and_gradient(parameters, batch, target, classes)
            loss += float(np.asarray(each).sum(dtype=np.float64))
            gradient += np.asarray(part)[free].ravel()
        loss, gradient = loss / rows, gradient * units / rows
        if not l1:
            return loss, gradient
        return loss + float((np.tile(slopes, 2) * point).sum()), np.concatenate([slopes + gradient, slopes - gradient])

    done = 0

    def after_iteration(intermediate_result: Any) -> None:
        nonlocal done
        done += 1
        watch(done, float(intermediate_result.fun))

    # The optimiser's vectors are too short to gain from BLAS's threads, which would spin against keel's.
    with threadpool_limits(1, "blas"):
        result = minimize(
            objective,
            np.zeros(len(units) * (2 if l1 else 1)),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(0, np.inf) if l1 else None,
            callback=after_iteration,
            options={
                "maxiter": iterations,
                "maxfun": 25 * iterations,
                "gtol": _GRADIENT_TOLERANCE,
                "ftol": _LOSS_TOLERANCE,
                "maxcor": _MEMORY,
            },
        )
    parameters = unpack(result.x)
    if classes == 2:
        parameters = np.hstack([np.zeros_like(parameters), parameters])
    return LinearFit(parameters[design.places], parameters[-1], done, converged=done < iterations)
