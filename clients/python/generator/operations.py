"""Turns each operation of the API's description into a method."""

import keyword
import re
from typing import Any

from schemas import Json, Types, docstring, literal, pascal, union

JSON = "application/json"
HEAD = '''"""A method for each route of the API."""

from typing import Any, Literal, cast

import httpx

from .. import types
from .._paths import segment, segments
from .connection import AsyncConnection, Content


class AsyncApi(AsyncConnection):
'''


def snake(name: str) -> str:
    word = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    return f"{word}_" if keyword.iskeyword(word) else word


class Operations:
    def __init__(self, description: Json, types: Types) -> None:
        self.description = description
        self.types = types

    def module(self) -> str:
        return HEAD + "\n".join(
            self.method(verb, path, operation, item.get("parameters", []))
            for path, item in self.description["paths"].items()
            for verb, operation in item.items()
            if verb != "parameters"
        )

    def resolved(self, part: Json) -> Json:
        if "$ref" not in part:
            return part
        *_, section, name = part["$ref"].split("/")
        found: Json = self.description["components"][section][name]
        return found

    def type_of(self, schema: Json, name: str) -> str:
        expression = self.types.of(schema, name)
        names = "|".join(self.types.definitions)
        return re.sub(rf'(?<!")\b({names})\b', r"types.\1", expression)

    def result_of(self, operation: Json, name: str) -> str:
        """A download, a stream or a text is given as the response itself."""
        successes = {
            status: self.resolved(response).get("content", {})
            for status, response in operation["responses"].items()
            if status.startswith("2")
        }
        if not any(successes.values()):
            return "None"
        if any(JSON not in forms or "application/octet-stream" in forms for forms in successes.values()):
            return "httpx.Response"
        return union(
            [
                self.type_of(forms[JSON]["schema"], f"{name}Result{status * (len(successes) > 1)}")
                for status, forms in successes.items()
            ]
        )

    def method(self, verb: str, path: str, operation: Json, shared: list[Any]) -> str:
        name = pascal(operation["operationId"])
        positional, named = ["self"], []
        sent: dict[str, list[str]] = {"query": [], "header": []}
        for parameter in map(self.resolved, shared + operation.get("parameters", [])):
            key = parameter["name"]
            declared = f"{snake(key)}: {self.type_of(parameter['schema'], name + pascal(key))}"
            if parameter["in"] == "path":
                positional.append(declared)
                path = path.replace(f"{{{key}}}", f"{{segment{'s' * (key == 'path')}({snake(key)})}}")
            else:
                named.append(declared if parameter.get("required") else f"{declared} | None = None")
                sent[parameter["in"]].append(f"{literal(key)}: {snake(key)}")

        arguments = [literal(verb.upper()), "f" * ("{" in path) + literal(path)]
        body = operation.get("requestBody", {})
        if JSON in (forms := body.get("content", {})):
            declared = f"body: {self.type_of(forms[JSON]['schema'], f'{name}Request')}"
            positional.append(declared if body.get("required") else f"{declared} | None = None")
            arguments.append("json=body")
        elif forms:
            positional.append("body: Content")
            choices = list(map(literal, forms))
            named.append(f"content_type: Literal[{', '.join(choices)}] = {choices[0]}")
            sent["header"].append('"Content-Type": content_type')
            arguments.append("content=body")

        result = self.result_of(operation, name)
        if result == "httpx.Response":
            endless = list(operation["responses"]["200"].get("content", {})) == ["text/event-stream"]
            named += ["accept: str | None = None", f"stream: bool = {endless}"]
            sent["header"].append('"Accept": accept')
            arguments.append("stream=stream")
        for place, argument in (("query", "query"), ("header", "headers")):
            if sent[place]:
                arguments.append(f"{argument}={{{', '.join(sent[place])}}}")

        call = f"await self.request({', '.join(arguments)})"
        statements = {"None": call, "httpx.Response": f"return {call}"}
        statement = statements.get(result, f"return cast({result!r}, ({call}).json())")
        parameters = ", ".join(positional + ["*"] * bool(named) + named)
        return (
            f"    async def {snake(operation['operationId'])}({parameters}) -> {result}:\n"
            f"{docstring(operation['summary'], ' ' * 8)}        {statement}\n"
        )
