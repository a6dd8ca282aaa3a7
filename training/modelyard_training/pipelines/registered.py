"""The registered models that a project's graphs may name."""

from functools import cache

from modelyard.registry import aliases
from modelyard.registry.models import Model, ModelVersion
from modelyard_training.graph.findings import ModelInfo, ModelLookup


def find_model(project_id: str, name_or_id: str, number: int | None, alias: str | None) -> ModelVersion | None:
    """Searches one project only, so that a graph cannot reach another's model by its id."""
    models = Model.objects.filter(project=project_id)
    model = models.filter(pk=name_or_id).first() or models.filter(name=name_or_id).first()
    return aliases.find_version(model, number, alias) if model else None


def describe_model(version: ModelVersion) -> ModelInfo:
    model = version.model
    return ModelInfo(
        id=model.pk, name=model.name, version=version.number, manifest=version.manifest, metrics=version.metrics
    )


def models_in(project_id: str) -> ModelLookup:
    """Remembers its answers, so that an alias means one version throughout a request."""

    @cache
    def lookup(name_or_id: str, number: int | None, alias: str | None) -> ModelInfo | None:
        version = find_model(project_id, name_or_id, number, alias)
        return describe_model(version) if version else None

    return lookup
