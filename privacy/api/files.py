from datetime import datetime
from typing import Literal
from uuid import UUID

from django.http import HttpResponseBase
from ninja import File, Form, Query, UploadedFile
from pydantic import Field

from memories.api.calls import Call
from memories.api.pagination import Page, Paging, page
from memories.api.routing import EXPORT, WRITE, Routes
from memories.api.schemas import Output, Progress
from memories.vaults.access import find
from privacy import importing
from privacy.exporting import FORMATS, download
from privacy.models import Import

routes = Routes("Export and import")

_MEDIA = [format.content_type.partition(";")[0] for format in FORMATS.values()]


class SkippedOut(Output):
    reason: str
    label: str
    count: int
    places: list[int] = Field(description="The first few lines or record numbers that it concerns.")


class ImportOut(Output):
    id: UUID
    status: Progress
    conversations: int
    messages: int
    memories: int
    skipped: int
    percent: int
    detail: str = Field(description="Why it failed.")
    reasons: list[SkippedOut] = Field(description="Why records were skipped.")
    masked: dict[str, int] = Field(description="How many spans of each type were masked.")
    created_at: datetime
    finished_at: datetime | None


@routes.route("GET /export", EXPORT, log=False, media=_MEDIA)
def export(
    request: Call, format: Literal["json", "markdown", "csv", "finetune"] = "json"
) -> HttpResponseBase:
    """Returns an end user's whole vault, or what a personal key can reach."""
    return download(request, request.caller.access, format)


@routes.route("POST /imports", WRITE, log=False)
def start_import(request: Call, file: File[UploadedFile], person: Form[str] = "") -> ImportOut:
    """Lands in the caller's space, unless it is our own export.

    `person` picks one user id from a file that holds the memories of several people.
    """
    return _show(importing.start_import(request.caller.access, file, person))


@routes.route("GET /imports")
def list_imports(request: Call, paging: Query[Paging]) -> Page[ImportOut]:
    imports = importing.imports_in_reach(request.caller.access)
    return page(imports, paging, lambda records: [_show(record) for record in records])


@routes.route("GET /imports/{id}")
def get_import(request: Call, id: UUID) -> ImportOut:
    return _show(find(importing.imports_in_reach(request.caller.access), id))


def _show(record: Import) -> ImportOut:
    report = importing.describe_import(record)
    described = {"percent": report.percent, "detail": report.error, "reasons": report.skipped}
    return ImportOut.model_validate(vars(record) | described)
