"""GitHub's own description of its API, against which the stand-in and Opwatch's requests are held."""

import json
import os
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "github"
WHOLE = os.environ.get("OPWATCH_TEST_GITHUB_DESCRIPTION")
"""The path of GitHub's whole description. Without it, operations that the subset lacks go unchecked."""
_BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@cache
def load():
    """None where the shared folder is absent."""
    file = Path(WHOLE) if WHOLE else DATA / "openapi-subset.json"
    return Description(json.loads(file.read_text(), object_hook=_as_json_schema)) if file.exists() else None


def of(verb, path):
    """What this request is held to, if anything."""
    described = load()
    return described if WHOLE or (described and described.operations(verb, path)) else None


def _as_json_schema(node):
    if node.get("nullable") is True:
        return {"anyOf": [node | {"nullable": False}, {"type": "null"}], "may_be_null": True}
    return node


def _pattern(path):
    """A ref or a branch at the end of a path may have slashes in it."""
    path = re.sub(r"(/git/[\w-]+/)\{ref\}$|(/branches/)\{branch\}$", r"\1\2.+", path)
    return re.sub(r"\{[\w-]+\}", "[^/]+", path)


class Description:
    def __init__(self, document):
        self.document = document
        literal_first = sorted(document["paths"].items(), key=lambda each: each[0].count("{"))
        self.paths = [(re.compile(_pattern(path)), item) for path, item in literal_first]

    def operations(self, verb, path):
        return [
            item[verb.lower()]
            for pattern, item in self.paths
            if pattern.fullmatch(path) and verb.lower() in item
        ]

    def operation(self, verb, path):
        found = self.operations(verb, path)
        assert found, f"GitHub has no {verb} {path}"
        return found[0]

    def check_request(self, verb, path, query, body):
        operation = self.operation(verb, path)
        parameters = {each["name"]: each for each in map(self.resolve, operation.get("parameters", []))}
        for name, value in query.items():
            assert name in parameters, f"{verb} {path} takes no {name}"
            self.validate(parameters[name]["schema"], int(value) if value.isdigit() else value)
        if body:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            form = self.resolve(schema)
            assert body.keys() <= (form.get("properties") or form["oneOf"][0]["properties"]).keys(), body
            self.validate(schema, body)

    def complete_reply(self, verb, path, status, reply):
        """The reply with blanks for what GitHub always sends. It may say nothing that GitHub does not."""
        response = self.resolve(self.operation(verb, path)["responses"][str(status)])
        schema = response["content"]["application/json"]["schema"]
        reply = self.complete(schema, reply)
        self.validate(schema, reply)
        return reply

    def complete(self, schema, value):
        schema = self.resolve(schema)
        if value is ... and "may_be_null" in schema:
            return None
        if len(parts := [self.not_null(each) for each in schema.get("allOf", [])]) > 1:
            properties = {name: each for part in parts for name, each in part.get("properties", {}).items()}
            schema = {"properties": properties, "required": [n for p in parts for n in p.get("required", [])]}
        if "properties" not in schema and (
            choices := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf")
        ):
            return self.complete(choices[0], value)
        if value is ...:
            value = schema["enum"][0] if "enum" in schema else _BLANKS.get(schema.get("type"), {})
        if isinstance(value, list):
            return [self.complete(schema["items"], each) for each in value]
        if not isinstance(value, dict) or "additionalProperties" in schema:
            return value
        known = schema.get("properties", {})
        assert value.keys() <= known.keys(), f"GitHub sends no {value.keys() - known.keys()}"
        value = dict.fromkeys(schema.get("required", []), ...) | value
        return {key: self.complete(known.get(key, {}), each) for key, each in value.items()}

    def validate(self, schema, value):
        Draft4Validator({**schema, "components": self.document["components"]}).validate(value)

    def not_null(self, node):
        node = self.resolve(node)
        return node["anyOf"][0] if "may_be_null" in node else node

    def resolve(self, node):
        while "$ref" in node:
            _, section, kind, name = node["$ref"].split("/")
            node = self.document[section][kind][name]
        return node
