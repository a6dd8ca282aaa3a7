"""The routes, fields and flags of release 0.1, against today's."""

import json
from pathlib import Path

import pytest

from tests.formats.interfaces import api_breaks, command_breaks, describe_api, describe_commands


def released(name):
    return json.loads((Path(__file__).parent / "release-0.1" / f"{name}.json").read_text())


def test_every_released_route_takes_what_it_took_and_gives_what_it_gave():
    assert list(api_breaks(released("openapi"), describe_api())) == []


def test_every_released_command_takes_its_flags():
    assert list(command_breaks(released("commands"), describe_commands())) == []


@pytest.mark.parametrize(
    ("schema", "damage", "complaint"),
    [
        ("UserOut", lambda schema: schema["properties"].pop("username"), "GET /api/v1/me answer.username is gone"),
        ("UserOut", lambda schema: schema["required"].remove("id"), "GET /api/v1/me answer.id may be missing"),
        (
            "TokenOut",
            lambda schema: schema["properties"].update(name={"anyOf": [{"type": "string"}, {"type": "null"}]}),
            "GET /api/v1/tokens answer.items[].name has another type",
        ),
        ("TokenIn", lambda schema: schema["required"].append("x"), "POST /api/v1/tokens body.x is now required"),
        (
            "TokenIn",
            lambda schema: schema["properties"]["name"].update(maxLength=3),
            "POST /api/v1/tokens body.name has a tighter maxLength",
        ),
    ],
)
def test_a_damaged_schema_is_noticed(schema, damage, complaint):
    damaged = released("openapi")
    damage(damaged["components"]["schemas"][schema])
    assert complaint in api_breaks(released("openapi"), damaged)


def test_a_missing_route_parameter_or_flag_is_noticed():
    api, commands = released("openapi"), released("commands")
    del api["paths"]["/api/v1/me"], commands["modelyard job list"], commands["modelyard up"]["--host"]
    listing = api["paths"]["/api/v1/tokens"]["get"]
    listing["parameters"] = [each for each in listing["parameters"] if each["name"] != "limit"]
    commands["modelyard up"]["--port"] |= {"default": 80, "required": True}
    assert {*api_breaks(released("openapi"), api), *command_breaks(released("commands"), commands)} == {
        "GET /api/v1/me is gone",
        "GET /api/v1/tokens.query.limit is gone",
        "modelyard job list is gone",
        "modelyard up: --host is gone",
        "modelyard up: the default of --port has changed",
        "modelyard up: --port is now required",
    }
