"""The OpenAPI description files things by name, and of two with one name it silently keeps the last."""

from collections import Counter, defaultdict
from unittest import mock

from ninja.openapi.schema import OpenAPISchema

from modelyard.site.api import api
from modelyard_training.graph import Architecture


def test_no_two_schemas_share_a_name():
    shapes, add = defaultdict(set), OpenAPISchema.add_schema_definitions

    def note(definitions):
        for name, shape in definitions.items():
            # A schema that is both sent and answered differs between the two only in what is required.
            shapes[name].add((shape.get("description"), *shape.get("properties", ()), *shape.get("enum", ())))

    def noting(description, definitions):
        note(definitions)
        add(description, definitions)

    with mock.patch.object(OpenAPISchema, "add_schema_definitions", noting):
        described = api.get_openapi_schema(path_prefix="/")["components"]["schemas"]
    note(Architecture.model_json_schema()["$defs"])
    assert set(described) - set(shapes) <= {"Architecture"}
    assert [name for name, found in shapes.items() if len(found) > 1] == []
    # Where both meet in one route, pydantic tells them apart by their modules.
    assert [name for name in described if "__" in name] == []


def test_no_two_routes_share_an_operation_id():
    paths = api.get_openapi_schema(path_prefix="/")["paths"]
    counts = Counter(operation["operationId"] for path in paths.values() for operation in path.values())
    assert [name for name, count in counts.items() if count > 1] == []
