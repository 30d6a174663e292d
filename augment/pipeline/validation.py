"""Checking a config's mappings with pydantic, and putting its refusals into words.

These are the schemas of pydantic's core. Its models would add a sixth to the time that importing `Pipeline` takes.
"""

from collections.abc import Mapping
from typing import Any

from pydantic_core import CoreSchema, ErrorDetails, SchemaValidator, ValidationError, core_schema

from augment.core.errors import AugscopeError
from augment.core.wording import suggestion
from augment.ops.parameters import Parameter, shown

_UNKNOWN_KEY = ("extra_forbidden", "invalid_key", "string_unicode")


class Keys:
    """The keys that one kind of mapping may have."""

    def __init__(
        self, noun: str, schemas: Mapping[str, CoreSchema], defaults: Mapping[str, Any], required: Mapping[str, str]
    ) -> None:
        """`noun` is what a key is called. `required` says, for each key that must be there, how to add it."""
        self._noun, self._names, self._required = noun, list(schemas), required
        fields = {}
        for name, schema in schemas.items():
            if name in defaults:
                schema = core_schema.with_default_schema(schema, default=defaults[name], validate_default=True)
            fields[name] = core_schema.typed_dict_field(schema, required=name in required)
        self._validator = SchemaValidator(core_schema.typed_dict_schema(fields, extra_behavior="forbid", strict=True))

    def read(self, mapping: Any) -> dict[str, Any]:
        """The checked values, with the defaults filled in."""
        try:
            values: dict[str, Any] = self._validator.validate_python(mapping)
        except ValidationError as error:
            # A misspelt key comes first, since it is also why the right one is missing.
            fault = min(error.errors(), key=lambda fault: fault["type"] not in _UNKNOWN_KEY)
            raise AugscopeError(self._words(fault)) from None
        return values

    def _words(self, fault: ErrorDetails) -> str:
        if fault["type"] == "dict_type":
            return f"must be a mapping with any of {', '.join(self._names)}, not {shown(fault['input'])}."
        if fault["type"] in _UNKNOWN_KEY:
            unknown = fault["loc"][0] if fault["type"] == "extra_forbidden" else fault["input"]
            return f"{shown(unknown)} is not a {self._noun}. {suggestion(unknown, self._names)}"
        key = str(fault["loc"][0])
        if fault["type"] == "missing":
            return f'"{key}" is missing. {self._required[key]}'
        if fault["type"] == "value_error":
            return f'"{key}" {fault["ctx"]["error"]}'
        return f'"{key}" {fault["msg"].replace("{given}", shown(fault["input"]))}'


def parsed_as(parameter: Parameter) -> CoreSchema:
    return core_schema.no_info_plain_validator_function(parameter.parse)


def expecting(schema: CoreSchema, refusal: str) -> CoreSchema:
    """`refusal` follows the key in the message for any fault, and `{given}` in it stands for the wrong value."""
    return core_schema.custom_error_schema(schema, "unexpected", custom_error_message=refusal)
