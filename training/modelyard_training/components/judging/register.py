from typing import Annotated, Literal

from pydantic import Field, field_validator

from modelyard.bundle.names import ALIAS_RULE, NAME_RULE, is_alias, is_model_name
from modelyard_training.components._ports import LearningSketch, Model
from modelyard_training.components._profiling import save_profiled
from modelyard_training.components.judging._judgement import Judgement, JudgementSketch
from modelyard_training.components.judging._metrics import AUTO, LOWER_IS_BETTER, Metric, metric_for
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import Fault, Params, When
from modelyard_training.graph.results import Gate, ModelResult


class RegisterParams(Params):
    name: str = Field("model", title="Model name", description="The model's name in the registry.")
    alias: str | None = Field(
        None, title="Alias", description="A name such as production, which the new version takes from any other."
    )
    condition: Literal["always", "better", "threshold"] = Field(
        "always",
        title="When",
        description="Always; only if it beats the version that holds the alias (or the latest); "
        "or only if it reaches a threshold.",
    )
    metric: Annotated[Metric, When(condition=["better", "threshold"])] = Field(
        "auto", title="Metric", description=f"The score that decides. {AUTO}"
    )
    threshold: Annotated[float | None, When(condition=["threshold"])] = Field(
        None, title="Threshold", description="The worst score that is good enough."
    )

    @field_validator("name")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not is_model_name(name):
            raise ValueError(NAME_RULE)
        return name

    @field_validator("alias")
    @classmethod
    def _is_an_alias(cls, alias: str | None) -> str | None:
        if alias and not is_alias(alias):
            raise ValueError(ALIAS_RULE)
        return alias or None


def _preview(
    draft: Draft, params: RegisterParams, model: LearningSketch | None, report: JudgementSketch | None
) -> None:
    draft.summary = f"{params.name} @{params.alias}" if params.alias else params.name
    if params.condition == "always":
        return
    if "report" not in draft.wired:
        raise Fault(
            "To decide, Register needs scores. Connect the report of Evaluate or Cross-validate.", port="report"
        )
    if params.condition == "threshold" and params.threshold is None:
        raise Fault('Register needs a value for "Threshold".', param="threshold")
    if model:
        metric = metric_for(model.task, params.metric)
        sign = "≤" if metric in LOWER_IS_BETTER else "≥"
        draft.summary += f" · {metric} " + (
            "if better" if params.condition == "better" else f"{sign} {params.threshold:g}"
        )


@component(
    "Register",
    "Evaluation",
    preview=_preview,
    methods="A new version in the registry, behind a champion and challenger test or a fixed threshold.",
)
def register(step: Step, params: RegisterParams, model: Model, report: Judgement | None) -> None:
    """Adds the model to the registry when the run succeeds, with the report's scores, and can give it an alias. With
    a condition, a model that falls short is not added, and the run says by how much.
    """
    if report and report.model.node != model.node:
        raise Fault(
            f"The report scores {report.model.title}, but the model comes from {model.title}. "
            "Connect the report and the model of the same learner.",
            port="report",
        )
    gate = None
    if report and params.condition != "always":
        metric = metric_for(report.task, params.metric, report.metrics)
        gate = Gate(
            metric=metric,
            score=report.metrics[metric],
            lower_is_better=metric in LOWER_IS_BETTER,
            threshold=params.threshold if params.condition == "threshold" else None,
        )
    path = step.output_file("bundle.zip")
    save_profiled(model, path, report.predictions if report else None)
    step.results.models.append(
        ModelResult(
            node=model.node,
            registrar=step.node,
            name=params.name,
            file=path.name,
            metrics=report.metrics if report else {},
            learner_metrics=model.metrics,
            alias=params.alias,
            gate=gate,
        )
    )
