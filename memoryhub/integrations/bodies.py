"""Reads a JSON request for an endpoint that has a protocol of its own. An error names fields, never values."""

from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest
from django.utils.translation import gettext
from pydantic import BaseModel, ValidationError

from memories.api.parsing import StrictParser
from memories.errors import Invalid, RequestError, TooLarge
from memories.language.text import clean

Schema = TypeVar("Schema", bound=BaseModel)


def read_json(request: HttpRequest) -> dict[str, Any]:
    try:
        body = StrictParser().parse_body(request)
    except RequestDataTooBig:
        megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        raise TooLarge(gettext("The request is larger than %d MB.") % megabytes) from None
    if not isinstance(body, dict):
        raise RequestError(gettext("The request's body must be a JSON object."))
    return body


def validated(schema: type[Schema], body: dict[str, Any]) -> Schema:
    try:
        return schema.model_validate(body)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:3])
        raise Invalid(clean(" ".join(faults))[:500]) from None
