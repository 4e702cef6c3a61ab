"""Serves one memory: its page, its row in a list, and what can be done to it."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from memories.language.text import one_line
from memories.models import Conflict, Memory, Recall
from memories.vaults.access import Access, find
from memories.views.browsing import next_url, turn_to_page
from memories.views.forms import MemoryForm, NewMemoryForm, chosen_space
from memories.views.listing import describe_list
from memories.web.decorators import owner_view, shows_a_form
from memories.web.shortcuts import go_to, is_htmx, open_url, posted, toast
from memories.writing.editing import add_memory, change_memory, restore_memory
from memories.writing.versions import with_earlier_versions

_SHOWN = 50
_USES_A_PAGE = 10


@require_safe
@owner_view
def show_memory(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    memory = _find(access, id)
    return _show_row(request, access, id) if _in_list(request) else _show_page(request, access, memory)


@require_POST
@owner_view
def add(request: HttpRequest, access: Access) -> HttpResponse:
    form = NewMemoryForm(access, request.POST)
    if not form.is_valid():
        if is_htmx(request):
            return render(request, "memories/parts/add.html", {"form": form}, status=422)
        return render(
            request, "memories/memories.html", {**describe_list(request, access), "form": form}, status=422
        )
    began, text = timezone.now(), form.cleaned_data["text"]
    memory = add_memory(
        access.within(chosen_space(access, form.cleaned_data["space"])), text, **form.details()
    )
    if memory.created_at < began:
        toast(request, gettext("That was known already."))
    else:
        toast(request, _saved(memory, text, gettext("Remembered.")))
    return go_to(request, reverse("memories"))


@shows_a_form
@owner_view
def edit(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    memory = _find(access, id)
    access.require_author(memory)
    form = MemoryForm(access, posted(request), memory)
    if form.is_valid():
        text = form.cleaned_data["text"]
        memory = change_memory(access, memory, text, **form.details())
        return _done(request, access, memory, _saved(memory, text, gettext("Saved.")))
    status = 422 if form.errors else 200
    if _in_list(request):
        return render(
            request, "memories/parts/row_form.html", {"memory": memory, "form": form}, status=status
        )
    return _show_page(request, access, memory, form, status)


@require_POST
@owner_view
def pin(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    memory = change_memory(access, _find(access, id), pinned=request.POST.get("pinned") != "no")
    news = gettext("Pinned: the assistant is always shown it.") if memory.pinned else gettext("Unpinned.")
    return _done(request, access, memory, news)


@require_POST
@owner_view
def share(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    memory = _find(access, id)
    access.require_author(memory)
    # A team memory is in all of its author's spaces already, and must not leave the team by this.
    if memory.scope == Memory.Scope.PRIVATE:
        change_memory(access, memory, scope=Memory.Scope.SHARED)
    return _done(request, access, memory, gettext("Shared with all your spaces."))


@require_POST
@owner_view
def restore(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    memory = restore_memory(access, _find(access, id), keep_both="keep_both" in request.POST)
    return _done(request, access, memory, gettext("Restored: this version is current again."))


def _find(access: Access, memory_id: UUID) -> Memory:
    return find(access.memories().select_related("space", "team", "vault__owner"), memory_id)


def _in_list(request: HttpRequest) -> bool:
    return request.headers.get("HX-Target", "").startswith("row-")


def _saved(memory: Memory, typed: str, news: str) -> str:
    return news if memory.text == one_line(typed) else gettext("Saved, with its sensitive details masked.")


def _done(request: HttpRequest, access: Access, memory: Memory, news: str) -> HttpResponse:
    toast(request, news)
    if _in_list(request):
        return _show_row(request, access, memory.id)
    return go_to(request, next_url(request) or reverse("memory", args=[memory.id]))


def _show_row(request: HttpRequest, access: Access, memory_id: UUID) -> HttpResponse:
    context = {
        "memory": _find(access, memory_id),
        "access": access,
        "here": open_url(request),
        # The form that had the focus is gone, so its button takes it back.
        "refocus": not request.headers.get("HX-Trigger", "").startswith("pin-"),
    }
    return render(request, "memories/parts/row.html", context)


def _show_page(
    request: HttpRequest, access: Access, memory: Memory, form: MemoryForm | None = None, status: int = 200
) -> HttpResponse:
    # A teammate's use of it is theirs to know.
    uses = Recall.objects.filter(vault=access.vault, memory=memory).select_related(
        "reply__conversation", "app"
    )
    uses = uses.annotate(used_at=Coalesce("reply__created_at", "created_at")).order_by("-used_at", "id")
    context = {
        "memory": memory,
        "access": access,
        "page": turn_to_page(request, lambda start, stop: list(uses[start:stop]), _USES_A_PAGE),
    }
    if access.sees_sources(memory):
        context |= {
            "own": True,
            "form": form or MemoryForm(access, memory=memory),
            **_history(access, memory),
        }
    return render(request, "memories/memory.html", context, status=status)


def _history(access: Access, memory: Memory) -> dict[str, Any]:
    own = access.own_memories()
    earlier = own.filter(id__in=with_earlier_versions([memory.id]) - {memory.id})
    disputes = access.conflicts().filter(Q(older=memory) | Q(newer=memory), status=Conflict.Status.OPEN)
    return {
        "sources": memory.sources.select_related("message__conversation").order_by("-created_at")[:_SHOWN],
        "earlier": earlier.order_by("-superseded_at")[:_SHOWN],
        "successor": memory.superseded_by_id and own.filter(id=memory.superseded_by_id).first(),
        "disputed": disputes.exists(),
        "mentions": memory.mentions.order_by("name") if memory.status == Memory.Status.ACTIVE else [],
    }
