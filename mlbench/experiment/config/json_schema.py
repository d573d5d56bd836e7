"""The config's JSON Schema, for editors: the model's own, with the shorthands that YAML may use."""

from typing import Any

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.experiment.config.model import Config
from mlbench.experiment.config.resolve import PUBLISHED
from mlbench.peers.registry import LIBRARY_NAMES

Schema = dict[str, Any]


def _one_or_more(one: Schema) -> Schema:
    return {"anyOf": [one, {"type": "array", "items": one}]}


def config_schema() -> Schema:
    schema = Config.model_json_schema()
    sections, top = schema["$defs"], schema["properties"]
    algorithm = {"anyOf": [{"enum": list(ALGORITHMS)}, {"type": "string", "pattern": ":"}]}
    sections["Entry"]["properties"]["name"] = algorithm
    top["libraries"]["items"] = {"enum": [*LIBRARY_NAMES, PUBLISHED]}
    for section in (schema, *sections.values()):
        section["additionalProperties"] = False
        properties = section["properties"]
        for key, value in properties.items():
            if value.get("type") == "array":
                properties[key] = _one_or_more(value["items"])
        if "grid" in properties:
            properties["grid"] = {"type": "object"}
    top["data"] = top["datasets"]
    top["threads"] = sections["Experiment"]["properties"]["threads"]
    sections["Data"] = {"anyOf": [{"type": "string"}, sections["Data"]]}
    sections["Entry"] = {"anyOf": [algorithm, sections["Entry"]]}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | schema | {"title": "mlbench config"}
