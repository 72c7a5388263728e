"""Turns the JSON Schemas of the API's description into TypedDicts and aliases."""

import json
import keyword
import re
import textwrap
from typing import Any

Json = dict[str, Any]

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
IMPORTS = """from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict
"""


def pascal(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[^A-Za-z0-9]", name))


def docstring(text: str, indent: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return (
        textwrap.fill(
            f'"""{escaped}"""',
            110,
            initial_indent=indent,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
        + "\n"
    )


def literal(value: object) -> str:
    return json.dumps(value) if isinstance(value, str) else repr(value)


def union(types: list[str]) -> str:
    members = [member for each in types for member in ([each] if "[" in each else each.split(" | "))]
    return " | ".join(dict.fromkeys(members))


class Types:
    """Collects definitions, each after those that it uses."""

    def __init__(self, components: Json) -> None:
        self.components = components
        self.definitions: dict[str, str] = {}
        for name in components:
            self.component(name)

    def module(self) -> str:
        head = '"""The shapes of what a node takes and gives."""\n\n' + IMPORTS
        return "\n\n".join([head, *self.definitions.values()])

    def component(self, name: str) -> str:
        if name not in self.definitions:
            schema = self.components[name]
            record_alone = schema.get("type") == "object" and schema.get("properties")
            if (type_ := self.of(schema, name if record_alone else f"{name}Object")) != name:
                self.define(name, f"{name}: TypeAlias = {type_}\n")
        return name

    def define(self, name: str, source: str) -> None:
        if self.definitions.setdefault(name, source) != source:
            raise ValueError(f"two types would be named {name}")

    def of(self, schema: Json, name: str) -> str:
        """The type, as an expression. A TypedDict that it needs gets that name."""
        if "$ref" in schema:
            return self.component(schema["$ref"].removeprefix("#/components/schemas/"))
        if "allOf" in schema:
            raise ValueError(f"{name}: allOf is not supported")
        if "const" in schema or "enum" in schema:
            return f"Literal[{', '.join(map(literal, schema.get('enum') or [schema['const']]))}]"
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            several = sum("properties" in choice for choice in choices) > 1
            names = [name + pascal(choice.get("required", [""])[0]) * several for choice in choices]
            return union(list(map(self.of, choices, names)))
        kinds = schema.get("type", [])
        kinds = [kinds] if isinstance(kinds, str) else kinds
        return union([self.of_kind(kind, schema, name) for kind in kinds]) or "Any"

    def of_kind(self, kind: str, schema: Json, name: str) -> str:
        if kind in SCALARS:
            return SCALARS[kind]
        if kind == "object" and schema.get("properties"):
            return self.record(schema, name)
        inner = schema.get("items" if kind == "array" else "additionalProperties")
        item = self.of(inner, f"{name}Item") if isinstance(inner, dict) else "Any"
        # A list[str] is no list[str | float], but it is such a Sequence.
        if kind == "array":
            return f"Sequence[{item}]" if " | " in item else f"list[{item}]"
        return f"Mapping[str, {item}]" if " | " in item else f"dict[str, {item}]"

    def record(self, schema: Json, name: str) -> str:
        source = f"class {name}(TypedDict):\n"
        if "description" in schema:
            source += docstring(schema["description"], "    ") + "\n"
        for key, member in schema["properties"].items():
            if not key.isidentifier() or keyword.iskeyword(key):
                raise ValueError(f"{name}: a class cannot have the member {key}")
            type_ = self.of(member, name + pascal(key))
            required = key in schema.get("required", [])
            source += f"    {key}: {type_ if required else f'NotRequired[{type_}]'}\n"
        self.define(name, source)
        return name
