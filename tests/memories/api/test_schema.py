"""The OpenAPI document is true of the running server, and docs/api.md is true of the document."""

import os
import re
from pathlib import Path

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed
from hypothesis import settings as search_settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.memories.api.furniture import furnish, routes

# For each route with a body, in each mode. Raise it for a longer hunt.
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "6"))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# These take the furniture away, so they come last, the smallest first.
LAST = [
    "DELETE /messages",
    "DELETE /memories",
    "DELETE /entities",
    "DELETE /",
    "PATCH /settings",
    "POST /erasures",
]


def route_of(operation):
    return f"{operation.method.upper()} {operation.path.removeprefix('/api/v1')}"


def turn_of(operation):
    return next((turn for turn, start in enumerate(LAST, 1) if route_of(operation).startswith(start)), 0)


def fuzz(operation, mode, record_id, **call):
    """Returns the statuses that it met."""
    statuses = set()

    @seed(7)
    @search_settings(
        max_examples=EXAMPLES if operation.body else EXAMPLES // 3,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(mode))
    def attempt(case):
        if "{id}" in operation.path:
            case.path_parameters["id"] = record_id
        # Or nearly every request would land in an empty space.
        case.headers.pop("X-Space", None)
        # Django turns an unknown host away before any API sees the request.
        case.headers.pop("Host", None)
        response = case.call(**call)
        case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)

    attempt()
    return statuses


def test_schemathesis_finds_no_500_and_no_answer_outside_the_schema(api, live, settings):
    settings.RATE_LIMIT = 0
    ids, served = furnish(api), set()
    schema = schemathesis.openapi.from_url(f"{live.url}/api/v1/openapi.json")
    with requests.Session() as session:
        for operation in sorted((result.ok() for result in schema.get_all_operations()), key=turn_of):
            route = route_of(operation)
            for mode in GenerationMode if operation.body else [GenerationMode.POSITIVE]:
                if 200 in fuzz(
                    operation, mode, ids.get(route.split("/")[1]), headers=live.headers, session=session
                ):
                    served.add(route)
    # Refusals alone would say nothing of the answers' shapes.
    assert len(served) > len(routes()) * 0.75, set(routes()) - served


def test_the_reference_lists_every_route_with_its_permissions():
    reference = (Path(__file__).parents[3] / "docs" / "api.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([A-Z]+ /\S*)` \| ([a-z, ]+) \|", reference, re.MULTILINE)
    assert dict(rows) == {
        route: ", ".join(each["x-permissions"]) or "any" for route, each in routes().items()
    }
