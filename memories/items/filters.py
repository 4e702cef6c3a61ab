"""Turns LangGraph's filters into one SQL condition. Field names and operands are only ever parameters."""

import json
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from django.db.models import BooleanField
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext

from memories.errors import Invalid
from memories.language.text import checked, clean_json
from memories.redaction import JSON

MAX_FILTER = 2000

Sql = tuple[str, list[Any]]

_EQUALITIES = {"$eq": "=", "$ne": "<>"}
_ORDERS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
_NUMBER = r"^-?[0-9]{1,200}(\.[0-9]{1,200})?$"


def matching(wanted: Mapping[str, JSON]) -> RawSQL:
    wanted = clean_json(dict(wanted))
    checked(json.dumps(wanted, ensure_ascii=False), "filter", MAX_FILTER)
    sql, values = _all(_match(("(value -> %s::text)", [name]), inner) for name, inner in wanted.items())
    return RawSQL(sql, values, output_field=BooleanField())


def _match(field: Sql, wanted: JSON) -> Sql:
    sql, values = field
    if isinstance(wanted, list):
        size = f"CASE jsonb_typeof({sql}) WHEN 'array' THEN jsonb_array_length({sql}) END = {len(wanted)}"
        places = (_match((f"({sql} -> {place})", values), inner) for place, inner in enumerate(wanted))
        return _all([(size, values * 2), *places])
    if not isinstance(wanted, dict):
        return _compare(field, "$eq", wanted)
    if any(name.startswith("$") for name in wanted):
        return _all(_compare(field, operator, operand) for operator, operand in wanted.items())
    fields = (_match((f"({sql} -> %s::text)", [*values, name]), inner) for name, inner in wanted.items())
    return _all([(f"jsonb_typeof({sql}) = 'object'", values), *fields])


def _compare(field: Sql, operator: str, operand: JSON) -> Sql:
    sql, values = field
    if operator in _EQUALITIES:
        return f"coalesce({sql}, 'null') {_EQUALITIES[operator]} %s::jsonb", [*values, json.dumps(operand)]
    if operator not in _ORDERS:
        raise Invalid(gettext("A filter's operators are: %s.") % ", ".join([*_EQUALITIES, *_ORDERS]))
    text, order = f"({sql} #>> '{{}}')", _ORDERS[operator]
    if type(operand) in (int, float) or (isinstance(operand, str) and re.match(_NUMBER, operand)):
        number = f"CASE WHEN {text} ~ %s THEN {text}::numeric END"
        return f"{number} {order} %s", [*values, _NUMBER, *values, Decimal(str(operand))]
    if isinstance(operand, str):
        # By code point, which puts ISO dates in order.
        return f"jsonb_typeof({sql}) = 'string' AND {text} COLLATE \"C\" {order} %s", [*values * 2, operand]
    raise Invalid(gettext("%s compares with a number or a string.") % operator)


def _all(conditions: Iterable[Sql]) -> Sql:
    parts = list(conditions)
    return " AND ".join(f"({sql})" for sql, _ in parts) or "true", [v for _, values in parts for v in values]
