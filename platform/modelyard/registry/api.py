from typing import Annotated, Any

from django.db.models import Prefetch
from django.http import StreamingHttpResponse
from ninja import Query, Router, Status
from pydantic import Field

from modelyard.accounts.auth import UserRequest
from modelyard.audit import trail
from modelyard.core.errors import NotFound
from modelyard.core.schemas import Listing, Page
from modelyard.datasets.access import find_upload, find_version
from modelyard.environments import services as environments
from modelyard.projects import access
from modelyard.projects.models import Project
from modelyard.registry import aliases, comparison, imports, lineage, schemas
from modelyard.registry.models import Model, ModelImport, ModelVersion
from modelyard.storage import responses

router = Router(tags=["registry"])

_MODELS = Model.objects.select_related("latest").defer("latest__code").prefetch_related("aliases__version")
_DETAILS = _MODELS.prefetch_related(Prefetch("versions", lineage.versions()))
_IMPORTS = ModelImport.objects.select_related("workload", "version").defer(
    "parts", "members", "options", "version__manifest", "version__code"
)

Reference = Annotated[str, Field(max_length=64, description="A version's number, an alias, or `latest`.")]


@router.get("/projects/{project_id}/models", response=Page[schemas.ModelOut])
def list_models(request: UserRequest, project_id: str, listing: Query[Listing]) -> dict[str, Any]:
    return listing.page(_MODELS.filter(project=access.find_project(request, project_id)))


@router.get("/models/{model_id}", response=schemas.ModelDetail)
def get_model(request: UserRequest, model_id: str) -> Model:
    return access.find(request, _DETAILS, model_id)


@router.get("/models/{model_id}/version", response=schemas.ModelVersionDetail)
def get_model_version(request: UserRequest, model_id: str, version: Reference = "latest") -> ModelVersion:
    model = access.find(request, Model.objects.all(), model_id)
    return lineage.versions().get(pk=aliases.resolve(model, version).pk)


@router.get("/models/{model_id}/comparison", response=schemas.VersionComparison)
def compare_versions(
    request: UserRequest, model_id: str, base: Reference = "", other: Reference = "latest"
) -> dict[str, Any]:
    """How `other` differs from `base`, which by default is the version before it."""
    model = access.find(request, Model.objects.all(), model_id)
    later = aliases.resolve(model, other)
    earlier = aliases.resolve(model, base) if base else model.versions.filter(number__lt=later.number).first() or later
    return comparison.compare(*(lineage.versions().get(pk=version.pk) for version in (earlier, later)))


@router.get("/models/{model_id}/bundle")
def download_bundle(
    request: UserRequest, model_id: str, version: Annotated[int | None, Field(ge=1, lt=2**31)] = None
) -> StreamingHttpResponse:
    """A version as one file that predicts without the site. By default it is the latest."""
    model = access.find(request, Model.objects.all(), model_id)
    found = aliases.require_version(model, version)
    name = f"{model.name}-{found.number}.bundle.zip"
    return responses.download(request, responses.stored_blocks([found.bundle_key]), name, "application/zip")


@router.get("/models/{model_id}/code", response=schemas.ModelCodeOut)
def get_model_code(request: UserRequest, model_id: str, version: Reference = "latest") -> dict[str, str]:
    """A version's predict.py. Its other files are in its bundle."""
    found = aliases.resolve(access.find(request, Model.objects.all(), model_id), version)
    if not (code := found.manifest.get("code")):
        raise NotFound(f"{found} has no code of its own.")
    return {"entry": code["entry"], "source": found.code}


@router.put("/models/{model_id}/aliases/{alias}", response=schemas.ModelDetail)
def set_alias(request: UserRequest, model_id: str, alias: str, body: schemas.AliasIn) -> Model:
    """Gives the alias to a version, taking it from any other. Runs that have started keep the version that they had."""
    model = access.find(request, Model.objects.all(), model_id)
    aliases.point(aliases.require_version(model, body.version), alias, request.auth)
    return _DETAILS.get(pk=model.pk)


@router.delete("/models/{model_id}/aliases/{alias}", response={204: None})
def remove_alias(request: UserRequest, model_id: str, alias: str) -> Status[None]:
    aliases.remove(access.find(request, Model.objects.all(), model_id), alias, request.auth)
    return Status(204, None)


@router.post("/uploads/{upload_id}/model-import", response={201: schemas.ModelImportOut})
def import_model(request: UserRequest, upload_id: str, body: schemas.ModelImportIn) -> Status[ModelImport]:
    """Queues the import of a bundle, a keel export, a LightGBM text model, an ONNX file, or files with a predict.py.

    After a failure, the upload can be imported again.
    """
    # A client that never saw the answer asks again, and by then the upload is gone.
    if done := _IMPORTS.filter(upload_id=upload_id, workload__owner=request.auth).exclude(version=None).first():
        trail.needs_no_entry()
        return Status(201, access.find(request, _IMPORTS, done.pk))
    upload = find_upload(request, upload_id)
    return Status(201, imports.start(upload, order_of(request, upload.project, body)))


@router.get("/model-imports/{model_import_id}", response=schemas.ModelImportOut)
def get_model_import(request: UserRequest, model_import_id: str) -> ModelImport:
    return access.find(request, _IMPORTS, model_import_id)


def order_of(request: UserRequest, project: Project, body: schemas.ModelImportIn) -> imports.Order:
    return imports.Order(
        name=body.name,
        options=body.options,
        metrics=body.metrics,
        alias=body.alias,
        datasets=[find_version(request, one.dataset_id, one.number) for one in body.datasets],
        memory_gb=body.memory_gb,
        gpus=body.gpus,
        lock=environments.pin(project, body.environment) if body.environment else None,
        chose_environment=body.environment is not None,
    )
