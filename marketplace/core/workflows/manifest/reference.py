"""The JSON Schema of workflow.json, and its reference page."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, NoDefault

from marketplace.core.base.reference import field_tables
from marketplace.core.workflows.manifest.model import Manifest

INTRODUCTION = """\
# Workflow manifest

Every field of `workflow.json`. This page, [the JSON Schema](/schema/v1.json) and the validator are
all made from one model. Point `$schema` at that schema, and your editor completes and checks the
file as you type. A key that is not listed here is a warning, and is otherwise ignored.
"""


class _NoNullDefaults(GenerateJsonSchema):
    """Editors fill in a key's default, and the validator refuses null for a key left out."""

    def get_default_value(self, schema: Any) -> Any:
        default = super().get_default_value(schema)
        return NoDefault if default is None else default


def json_schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | Manifest.model_json_schema(schema_generator=_NoNullDefaults)


def reference_markdown() -> str:
    return INTRODUCTION + field_tables(json_schema())
