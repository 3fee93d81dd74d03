"""The base model and field types that requests, replies and resources share."""

import re
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError
from pydantic.alias_generators import to_camel

from kubelore import limits
from kubelore.caching import cached_property
from kubelore.errors import InvalidInput
from kubelore.jsontext import clean
from kubelore.times import parse_time

TENANT_PATTERN = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
NAMESPACE_PATTERN = rf"{TENANT_PATTERN}(?:\.[a-z0-9][a-z0-9._-]{{0,127}})?"
_NAMESPACE = re.compile(NAMESPACE_PATTERN)


class Model(BaseModel):
    """A frozen model that rejects unknown keys. A field's docstring is its description."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True, ignored_types=(cached_property,)
    )

    @classmethod
    def parse(cls, data: Any, *, within: str = "") -> Self:
        """Validate users' data, raising InvalidInput."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InvalidInput.from_validation(error, within=within) from None

    @classmethod
    def stored(cls, data: Any) -> Self:
        """Read JSON that Kubelore stored. A later release may have added keys, which are ignored."""
        return cls.model_validate(data, extra="ignore")


class CamelModel(Model):
    """Serialized in camelCase, and parsed from camelCase or snake_case. For resources, plans and plugin config."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


def added(default: Any, **constraints: Any) -> Any:
    """Declare a field that a plan or a plugin's config gains after its first release.

    At its default the field is left out of the stored plan, which the earlier release can therefore still load.
    """
    return Field(default=default, exclude_if=lambda value: value == default, **constraints)


def is_namespace(value: str) -> bool:
    return _NAMESPACE.fullmatch(value) is not None


def _namespace(value: str) -> str:
    if not is_namespace(value):
        raise ValueError(
            "a namespace is TENANT or TENANT.NAME, such as team-a or team-a.support: "
            "lower-case letters, digits and '-' (NAME may also hold '.' and '_')"
        )
    return value


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("must not be blank")
    return value


def tenant_of(namespace_id: str) -> str:
    return namespace_id.partition(".")[0]


NamespaceId = Annotated[str, AfterValidator(_namespace)]
Text = Annotated[str, BeforeValidator(clean)]
Identifier = Annotated[
    str, Field(min_length=1, max_length=limits.IDENTIFIER_LENGTH), BeforeValidator(clean), AfterValidator(_not_blank)
]
Time = Annotated[datetime, BeforeValidator(parse_time)]
Json = Annotated[JsonValue, BeforeValidator(clean)]
JsonObject = Annotated[dict[str, JsonValue], BeforeValidator(clean)]
