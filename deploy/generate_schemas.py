"""Writes the JSON Schemas and the AsyncAPI file from the event types: `python -m deploy.generate_schemas`."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter

from stream_coref.events import Input, Output
from stream_coref.service.messages import Reason

FOLDER = Path(__file__).parent / "schemas"

_TEXT_FIELDS = ("text", "rewrite", "label")
_PARTS = {
    "part": {"type": "integer", "description": "Only on an event that was cut to fit Kafka's message size; from 0."},
    "parts": {"type": "integer"},
}


def describe_event(kind: type, *, is_output: bool) -> dict[str, Any]:
    schema = TypeAdapter(kind).json_schema(mode="serialization" if is_output else "validation")
    definitions = schema.pop("$defs", {})

    def finish(node: Any) -> Any:
        if isinstance(node, list):
            return [finish(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:  # AsyncAPI tools resolve these in different ways
            return finish(definitions[node["$ref"].rpartition("/")[2]])
        node = {name: finish(value) for name, value in node.items()}
        if is_output and "properties" in node:
            node["required"] = list(node["properties"])
            for name in node["properties"].keys() & _TEXT_FIELDS:
                node["properties"][name] = {"type": ["string", "null"], "description": "Null in offsets-only mode."}
        return node

    schema = finish(schema)
    tag = schema["properties"]["type"]["const"]
    if is_output and tag in ("clause", "chains"):
        schema["properties"] |= _PARTS
    if not is_output and tag != "clause":
        schema["required"].append("type")
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema}


def describe_api(events: dict[str, dict[str, Any]]) -> dict[str, Any]:
    keyed = {"kafka": {"key": {"type": "string", "description": "The dialog_id, in UTF-8."}}}
    messages = {
        side: {
            name: {"payload": {"$ref": f"./{name}.json"}, "bindings": keyed} for name in events if name.startswith(side)
        }
        for side in ("input", "output")
    }
    text = {"type": "string"}
    headers = {"id": text, "source": text, "reason": {**text, "enum": list(get_args(Reason))}, "error": text}
    messages["dead-letters"] = {
        "dead-letter": {
            "description": "The refused record's key and value.",
            "contentType": "application/octet-stream",
            "headers": {"type": "object", "properties": headers},
        }
    }
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "stream-coref", "version": version("stream-coref")},
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "127.0.0.1:9092", "protocol": "kafka"}},
        "channels": {name: {"address": f"stream-coref.{name}", "messages": of} for name, of in messages.items()},
        "operations": {
            name: {"action": "receive" if name == "input" else "send", "channel": {"$ref": f"#/channels/{name}"}}
            for name in messages
        },
    }


def generate() -> dict[str, str]:
    """Each file's text, by its name."""
    events = {}
    for side, union in (("input", Input), ("output", Output)):
        for kind in get_args(union):
            schema = describe_event(kind, is_output=side == "output")
            events[f"{side}-{schema['properties']['type']['const']}"] = schema
    documents = {**events, "asyncapi": describe_api(events)}
    return {f"{name}.json": json.dumps(document, indent=2) + "\n" for name, document in documents.items()}


if __name__ == "__main__":
    for name, text in generate().items():
        (FOLDER / name).write_text(text)
