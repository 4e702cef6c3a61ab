from uuid import UUID

from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from memories.models import Conflict, Source
from memories.vaults.access import Access, find
from memories.views.browsing import turn_to_page
from memories.web.decorators import owner_view
from memories.web.shortcuts import go_to, toast
from memories.writing.editing import resolve_conflict

_A_PAGE = 10
_QUOTES = 2


@require_safe
@owner_view
def list_conflicts(request: HttpRequest, access: Access) -> HttpResponse:
    settled = request.GET.get("status") == Conflict.Status.RESOLVED
    conflicts = access.conflicts().select_related("older__space", "newer__space")
    if settled:
        conflicts = conflicts.filter(status=Conflict.Status.RESOLVED).order_by("-resolved_at", "id")
    else:
        quotes = Source.objects.select_related("message__conversation").order_by("-created_at")[:_QUOTES]
        sides = (Prefetch(f"{side}__sources", quotes, to_attr="quotes") for side in ("older", "newer"))
        conflicts = (
            conflicts.filter(status=Conflict.Status.OPEN)
            .order_by("-created_at", "id")
            .prefetch_related(*sides)
        )
    page = turn_to_page(request, lambda start, stop: list(conflicts[start:stop]), _A_PAGE)
    return render(request, "memories/conflicts.html", {"page": page, "settled": settled})


@require_POST
@owner_view
def settle(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    resolution, text = request.POST.get("resolution", ""), request.POST.get("text", "")
    resolve_conflict(access, find(access.conflicts(), id), resolution, text)
    if resolution == Conflict.Resolution.BOTH:
        toast(request, gettext("Settled: both are kept."))
    else:
        toast(request, gettext("Settled. What was replaced stays in the memory's history."))
    return go_to(request, reverse("conflicts"))
