"""Reads what a model sent. Nothing is repaired: JSON that was cut off and mended looks like a true fact."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel

from memories.errors import Invalid, ProviderError
from memories.language.reasoning import without_reasoning
from memories.language.text import clean_json

Answer = TypeVar("Answer", bound=BaseModel)

_OBJECT_START = re.compile(r'\{\s*["}]')


def parse_answer(text: str, model: type[Answer]) -> Answer:
    """Returns the last JSON object, after any reasoning, drafts or code fences."""
    text = without_reasoning(text)
    if not text.strip():
        raise ProviderError("empty")
    try:
        return model.model_validate(clean_json(_last_object(text)))
    except (ValueError, RecursionError, Invalid):
        raise ProviderError("unreadable") from None


def strict_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Describes the model in the part of JSON Schema that every provider's constrained decoding takes."""
    whole = model.model_json_schema()

    def convert(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return convert(whole["$defs"][node["$ref"].rpartition("/")[2]])
        kept: dict[str, Any] = {name: node[name] for name in ("type", "enum") if name in node}
        if "anyOf" in node:
            kept["anyOf"] = [convert(each) for each in node["anyOf"]]
        if "items" in node:
            kept["items"] = convert(node["items"])
        if "properties" in node:
            properties = {name: convert(each) for name, each in node["properties"].items()}
            kept |= {"properties": properties, "required": list(properties), "additionalProperties": False}
        return kept

    return convert(whole)


def _last_object(text: str) -> object:
    found, position = None, 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = json.JSONDecoder().raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # A broken object voids any draft before it. Whole ones inside it are only its parts.
            found, position = None, max(error.pos, start.end())
    return found
