"""Serves the list of memories: filters, search, and what is done to many at once."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import transaction
from django.db.models import Case, Func, IntegerField, Q, UUIDField, Value, When
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext, ngettext
from django.views.decorators.http import require_POST, require_safe

from memories.errors import Invalid, NotFound
from memories.models import Memory
from memories.models.memories import MemoryQuerySet
from memories.recall.filters import Filters
from memories.recall.search import search
from memories.vaults.access import Access
from memories.views import forms
from memories.views.browsing import Page, next_url, turn_to_page
from memories.web.decorators import owner_view
from memories.web.shortcuts import go_to, toast
from memories.writing.editing import Details, change_memory

MAX_CHOSEN = 100
_BY_MEANING = 25
_NEAREST = 3


@require_safe
@owner_view
def list_memories(request: HttpRequest, access: Access) -> HttpResponse:
    # An empty box would only lengthen the address.
    request.GET = QueryDict(
        urlencode({name: values[-1] for name, values in request.GET.lists() if values[-1].strip()})
    )
    only_results = request.headers.get("HX-Target") == "results"
    context = describe_list(request, access)
    status = 422 if context["filters"].errors else 200
    if not only_results:
        return render(
            request, "memories/memories.html", {**context, "form": forms.NewMemoryForm(access)}, status=status
        )
    response = render(request, "memories/parts/results.html", context, status=status)
    response["HX-Replace-Url"] = context["here"]
    return response


def describe_list(request: HttpRequest, access: Access) -> dict[str, Any]:
    filters = forms.FilterForm(access, request.GET)
    context = {
        "access": access,
        "filters": filters,
        "narrowed": set(filters.changed_data) - {"q"},
        "audiences": forms.audience_choices(access),
        "here": f"{reverse('memories')}?{request.GET.urlencode()}".removesuffix("?"),
    }
    if not filters.is_valid():
        return context
    memories, nearest = _filtered(access, filters.cleaned_data), list[UUID]()
    if query := filters.cleaned_data["q"]:
        memories, nearest = _matching(access, memories, query, narrowed=bool(context["narrowed"]))
    page = page_of_memories(request, memories)
    return context | {"page": page, "nearest": [] if page.rows else load_rows(access.memories(), nearest)}


def page_of_memories(request: HttpRequest, memories: MemoryQuerySet) -> Page[Memory]:
    # Ids first: sorting whole rows, joined to their spaces and authors, would cost more with every memory.
    ids = memories.values_list("id", flat=True)
    return turn_to_page(request, lambda start, stop: load_rows(Memory.objects.all(), list(ids[start:stop])))


def load_rows(memories: MemoryQuerySet, ids: Sequence[UUID]) -> list[Memory]:
    found = memories.select_related("space", "team", "vault__owner").in_bulk(ids)
    return [found[each] for each in ids if each in found]


def chosen_memories(access: Access, ids: Sequence[str]) -> list[Memory]:
    wanted = {forms.parse_id(each) for each in ids}
    if not 1 <= len(wanted) <= MAX_CHOSEN:
        raise Invalid(gettext("Tick from 1 to %d memories first.") % MAX_CHOSEN)
    memories = list(access.memories().filter(id__in=wanted))
    if len(memories) < len(wanted):
        raise NotFound(gettext("One of those memories no longer exists. Reload the page."))
    return memories


@require_POST
@owner_view
def change_many(request: HttpRequest, access: Access) -> HttpResponse:
    memories, action = chosen_memories(access, request.POST.getlist("id")), request.POST.get("action", "")
    back = next_url(request) or reverse("memories")
    if action == "forget":
        query = {"id": [memory.id for memory in memories], "next": back}
        return go_to(request, reverse("memories_forget", query=query))
    if action in ("pin", "unpin"):
        details = Details(pinned=action == "pin")
    elif action == "share" and (audience := request.POST.get("audience")):
        details = forms.audience_details(audience)
    else:
        raise Invalid(gettext("Choose what to do with them."))
    with transaction.atomic():
        for memory in memories:
            change_memory(access, memory, **details)
    toast(request, ngettext("%d memory changed.", "%d memories changed.", len(memories)) % len(memories))
    return go_to(request, back)


def _filtered(access: Access, values: dict[str, Any]) -> MemoryQuerySet:
    current = Q(status=Memory.Status.ACTIVE)
    status = {
        "": current,
        "pinned": current & Q(pinned=True, vault=access.vault),
        "expiring": current & ~Q(expires_at=None),
        "superseded": ~current,
        "all": Q(),
    }[values["status"]]
    wanted = {
        "kind": values["kind"],
        "space": values["space"],
        "scope" if values["scope"] in Memory.Scope.values else "team": values["scope"],
        "stated_at__gte": values["since"] and forms.start_of(access, values["since"]),
        "stated_at__lt": values["until"] and forms.end_of(access, values["until"]),
    }
    narrowing = {name: value for name, value in wanted.items() if value}
    return access.memories().filter(status, **narrowing).order_by("-stated_at", "id")


def _matching(
    access: Access, memories: MemoryQuerySet, query: str, *, narrowed: bool
) -> tuple[MemoryQuerySet, list[UUID]]:
    """Returns those that hold the very text, then those that mean the same. Also the nearest, for when none does."""
    among = Filters(ids=memories.order_by().values("id"), superseded=True) if narrowed else Filters()
    hits = search(access, query, limit=_BY_MEANING, sources=["memories"], filters=among)
    meant, holding = [hit.id for hit in hits if hit.relevant], Q(text__icontains=query)
    rank = Func(
        Value(meant, ArrayField(UUIDField())), "id", function="array_position", output_field=IntegerField()
    )
    found = memories.filter(holding | Q(id__in=meant))
    ordered = found.order_by(Case(When(holding, then=0), default=1), rank, "-stated_at", "id")
    return ordered, [hit.id for hit in hits[:_NEAREST]]
