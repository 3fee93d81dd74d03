"""Parses recall filters. An unknown filter is an error, because ignoring it would widen the search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator

from kubelore import limits
from kubelore.schema import JsonObject
from kubelore.times import parse_time

Value = str | int | float | bool | datetime

_NAMES = ("id", "type", "trace_id")
_RANGES = ("gt", "gte", "lt", "lte")
_OPERATORS = ("eq", "ne", "in", "not_in", *_RANGES, "exists")
_LARGEST_NUMBER = 2**63


@dataclass(frozen=True)
class Condition:
    """One test of a field. `operator` is `in`, `not_in`, `exists` or a range; `key` is set only for `metadata`."""

    field: str
    key: str | None
    operator: str
    values: tuple[Value, ...]


def conditions(filters: Mapping[str, Any]) -> list[Condition]:
    """Parse filters into conditions. Raises ValueError, naming the filter and the cause."""
    found = []
    for name, test in _flattened(filters):
        field, _, key = name.partition(".")
        if not (field == "metadata" and key) and name not in (*_NAMES, "created_at"):
            raise ValueError(f'unknown filter "{name[:100]}"; use metadata.KEY, id, type, trace_id or created_at')
        try:
            found += [_condition(field, key or None, operator, value) for operator, value in _tests(test)]
        except ValueError as error:
            raise ValueError(f'the filter "{name[:100]}" {error}') from None
    if len(found) > limits.ENTRIES_PER_RESOURCE or sum(len(one.values) for one in found) > limits.PAGE_SIZE:
        raise ValueError(f"filters are limited to {limits.ENTRIES_PER_RESOURCE} tests and {limits.PAGE_SIZE} values")
    return found


def _flattened(filters: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, test in filters.items():
        if name == "metadata" and isinstance(test, dict) and test:
            yield from ((f"metadata.{key}", inner) for key, inner in test.items())
        else:
            yield name, test


def _tests(test: Any) -> list[tuple[str, Any]]:
    if not isinstance(test, dict):
        return [("in" if isinstance(test, list) else "eq", test)]
    if not test or not set(test) <= set(_OPERATORS):
        raise ValueError(f"takes a value, a list, or an object of {', '.join(_OPERATORS)}")
    return list(test.items())


def _condition(field: str, key: str | None, operator: str, given: Any) -> Condition:
    if given is None:
        raise ValueError("must not be null; leave it out, or give it a value")
    if operator in ("in", "not_in") and not (isinstance(given, list) and given):
        raise ValueError("needs a list of one or more values")
    if operator == "exists" and not (field == "metadata" and isinstance(given, bool)):
        raise ValueError("can use exists only on a metadata key, with true or false")
    if (operator in _RANGES and (field in _NAMES or isinstance(given, bool))) or (
        field == "created_at" and operator not in _RANGES
    ):
        raise ValueError(
            "does not take that test: gt, gte, lt and lte are for created_at, and metadata numbers or text"
        )
    values = tuple(_value(field, one) for one in (given if operator in ("in", "not_in") else [given]))
    return Condition(field, key, {"eq": "in", "ne": "not_in"}.get(operator, operator), values)


def _value(field: str, value: Any) -> Value:
    if field == "metadata":
        if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < _LARGEST_NUMBER):
            return value
        raise ValueError("compares only text, true, false and 64-bit numbers")
    if field == "created_at":
        try:
            return parse_time(value)
        except ValueError as error:
            raise ValueError(f"needs a time: {error}") from None
    if not isinstance(value, str) or not value.strip():
        raise ValueError("needs text that is not blank")
    return value


def _understood(filters: dict[str, Any]) -> dict[str, Any]:
    conditions(filters)
    return filters


Filters = Annotated[JsonObject, AfterValidator(_understood)]
