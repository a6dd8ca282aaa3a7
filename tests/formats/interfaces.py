"""What a release offers to programs, and what a later version may not do to it.

With a release's source on the import path, `python tests/formats/interfaces.py FOLDER` records it.
"""

import json
import sys
from pathlib import Path

# A request's bounds may only widen. Each maps to the value that is no bound at all.
LOWER = dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), float("-inf"))
UPPER = dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), float("inf"))


def describe_api():
    from modelyard.site.api import api

    return json.loads(json.dumps(api.get_openapi_schema(path_prefix="/api/v1/")))


def describe_commands():
    import typer

    from modelyard.site.command import app

    def walk(name, command):
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        keys = {f"argument {place}": each for place, each in enumerate(arguments, 1)}
        keys |= {flag: each for each in command.params if each not in arguments for flag in each.opts}
        yield name, {key: _describe_parameter(each) for key, each in keys.items()}
        for word, child in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {word}", child)

    return json.loads(json.dumps(dict(walk("modelyard", typer.main.get_command(app))), default=str))


def _describe_parameter(parameter):
    return {
        "required": parameter.required,
        "takes_value": not getattr(parameter, "is_flag", False),
        "default": parameter.default,
        "env": parameter.envvar,
    }


def command_breaks(old, new):
    for command, parameters in old.items():
        if command not in new:
            yield f"{command} is gone"
            continue
        for key, was in parameters.items():
            if (now := new[command].get(key)) is None:
                yield f"{command}: {key} is gone"
                continue
            changed = [fact for fact in ("takes_value", "default", "env") if was[fact] not in (None, now[fact])]
            yield from (f"{command}: the {fact} of {key} has changed" for fact in changed)
        for key, now in new[command].items():
            if now["required"] and not parameters.get(key, {}).get("required"):
                yield f"{command}: {key} is now required"


def api_breaks(old, new):
    comparison = _Comparison(old, new)
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            route = f"{method.upper()} {path}"
            if "internal" in was.get("tags", ()):
                continue
            if now := new["paths"].get(path, {}).get(method):
                yield from comparison.operation(route, was, now)
            else:
                yield f"{route} is gone"


class _Comparison:
    def __init__(self, old, new):
        self.old, self.new = old["components"]["schemas"], new["components"]["schemas"]

    def operation(self, route, was, now):
        if was["operationId"] != now["operationId"]:
            yield f"{route} has another operationId"
        if now.get("security") and not all(each in now["security"] for each in was.get("security") or [{}]):
            yield f"{route} needs other credentials"
        yield from self.schema(route, _parameters(was), _parameters(now), sent=True)
        if now.get("requestBody", {}).get("required") and not was.get("requestBody", {}).get("required"):
            yield f"{route} now needs a body"
        yield from self.content(f"{route} body", was.get("requestBody", {}), now.get("requestBody", {}), sent=True)
        for status, answer in was["responses"].items():
            if status in now["responses"]:
                yield from self.content(f"{route} answer", answer, now["responses"][status], sent=False)
            else:
                yield f"{route} no longer answers {status}"

    def content(self, where, was, now, *, sent):
        for media, described in was.get("content", {}).items():
            if media in now.get("content", {}):
                yield from self.schema(where, described["schema"], now["content"][media]["schema"], sent=sent)
            else:
                yield f"{where} is no longer {media}"

    def schema(self, where, was, now, *, sent):
        """Each form that a client sent must still be taken, and each that it gets must be one that it knew."""
        olds, news = _forms(was, self.old), _forms(now, self.new)
        rows = [[(old, new) for new in news] for old in olds] if sent else [[(o, n) for o in olds] for n in news]
        for pairs in rows:
            kin = [(old, new) for old, new in pairs if _fits(*((old, new) if sent else (new, old)))]
            faults = [list(self.form(where, old, new, sent=sent)) for old, new in kin]
            yield from min(faults, key=len, default=[f"{where} has another type"])

    def form(self, where, was, now, *, sent):
        if _values(was) and _values(now) and _values(was) - _values(now):
            yield f"{where} has lost values"
        if sent:
            tighter = [key for key, none in LOWER.items() if now.get(key, none) > was.get(key, none)]
            tighter += [key for key, none in UPPER.items() if now.get(key, none) < was.get(key, none)]
            tighter += [key for key in ("pattern", "format") if now.get(key) not in (None, was.get(key))]
            tighter += ["enum"] if _values(now) and not _values(was) else []
            yield from (f"{where} has a tighter {key}" for key in tighter)
        before, after = set(was.get("required", ())), set(now.get("required", ()))
        for name, field in was.get("properties", {}).items():
            if (later := now.get("properties", {}).get(name)) is None:
                yield f"{where}.{name} is gone"
                continue
            old, new = field.get("default"), later.get("default")
            if isinstance(old, dict) and isinstance(new, dict):
                # An object's default shows the fields that were added since, which no older program reads.
                new = {key: new.get(key) for key in old}
            if sent and old not in (None, new):
                yield f"{where}.{name} has another default"
            if not sent and name in before - after and "default" not in later:
                yield f"{where}.{name} may be missing"
            yield from self.schema(f"{where}.{name}", field, later, sent=sent)
        if sent:
            yield from (f"{where}.{name} is now required" for name in sorted(after - before))
        for key in ("items", "additionalProperties"):
            if isinstance(was.get(key), dict) and isinstance(now.get(key), dict):
                yield from self.schema(f"{where}[]", was[key], now[key], sent=sent)


def _parameters(operation):
    """As the fields of one object."""
    named = {f"{each['in']}.{each['name']}": each for each in operation.get("parameters", ())}
    required = [name for name, each in named.items() if each.get("required")]
    return {"properties": {name: each["schema"] for name, each in named.items()}, "required": required}


def _forms(schema, named):
    if "$ref" in schema:
        return _forms(named[schema["$ref"].rpartition("/")[2]], named)
    choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    return [form for choice in choices for form in _forms(choice, named)] if choices else [schema]


def _fits(value, place):
    return place.get("type") in (None, value.get("type")) or (value.get("type"), place["type"]) == ("integer", "number")


def _values(schema):
    return set(schema.get("enum", [schema["const"]] if "const" in schema else []))


if __name__ == "__main__":
    from modelyard.site.environment import setup_django

    setup_django()
    for name, description in {"openapi": describe_api(), "commands": describe_commands()}.items():
        Path(sys.argv[1], f"{name}.json").write_text(json.dumps(description, separators=(",", ":")) + "\n")
