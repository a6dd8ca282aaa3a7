from typing import Annotated

import numpy as np
from pydantic import Field

import keel
import keel.numpy as knp
from modelyard.tables.wording import count
from modelyard_training.components._ports import Features, LearningSketch, Model
from modelyard_training.components._saving import save_model
from modelyard_training.components.learners._design import Design
from modelyard_training.components.learners._inputs import refuse_tokens
from modelyard_training.components.learners._linear_fit import LinearFit, fit_linear
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import ADVANCED, Fault, Params

MAX_WEIGHTS = 5_000_000


class LinearParams(Params):
    l2: float = Field(
        1.0, ge=0, le=1e9, title="L2 penalty", description="Shrinks all weights. Raise it if the model overfits."
    )
    l1: float = Field(
        0.0, ge=0, le=1e9, title="L1 penalty", description="Sets the weights of weak features to exactly zero."
    )
    iterations: Annotated[int, ADVANCED] = Field(
        1000, ge=1, le=100_000, title="Iterations", description="The most steps to take. It stops when it converges."
    )


def _preview(draft: Draft, params: LinearParams, features: LearningSketch | None) -> LearningSketch | None:
    penalties = [f"{name} {value:g}" for name, value in (("L2", params.l2), ("L1", params.l1)) if value]
    draft.summary = " · ".join(penalties) or "No penalty"
    if features:
        refuse_tokens(features.blocks, "features")
        if (weights := features.width * features.outputs) > MAX_WEIGHTS:
            message = f"The model would have {weights:,} weights; the limit is {MAX_WEIGHTS:,}. Use fewer features."
            raise Fault(message, port="features")
    return features


@component(
    "Linear model",
    "Models",
    preview=_preview,
    methods="Ridge, lasso and elastic net; binary and multinomial logistic regression. "
    "Full-batch gradients on keel, and diagonally preconditioned L-BFGS-B.",
)
def linear(step: Step, params: LinearParams, features: Features) -> Model:
    """Linear regression for a number, and logistic regression for classes. It minimises the sum of the rows' losses
    (half the squared error of the standardised target, or cross-entropy) + L1 |w| + L2 w² / 2. Sparse columns such as
    TF-IDF stay sparse.
    """
    preprocessing = features.preprocessing
    fit = fit_linear(
        Design.of(features.rows, preprocessing),
        features.scaled_y(),
        len(features.classes or []),
        **params.model_dump(),
        watch=lambda iteration, loss: step.metric("loss", iteration, loss),
    )
    if not fit.converged:
        step.warn(
            f"It had not converged after {count(fit.iterations, 'iteration')}. Raise the L2 penalty, or allow more."
        )
    used = int(fit.weights.any(axis=1).sum())
    step.log(f"took {count(fit.iterations, 'iteration')}, and uses {used:,} of {count(len(fit.weights), 'feature')}.")
    return save_model(step, features, preprocessing, _export(fit))


def _export(fit: LinearFit) -> tuple[str, bytes]:
    weights, bias = knp.asarray(fit.weights), knp.asarray(fit.bias)
    row = keel.ShapeDtypeStruct((len(fit.weights),), np.float32)
    return keel.export.export(lambda features: features @ weights + bias, row).serialize()
