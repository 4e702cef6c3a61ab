from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from chat.views.learned import load_learned
from chat.views.thread import PAGE, Thread, load_thread
from memories.errors import Invalid
from memories.models import Conversation, Memory
from memories.providers.choice import provider_for
from memories.vaults.access import Access, find
from memories.web.decorators import owner_view
from memories.web.shortcuts import go_to, toast
from memories.writing.conversations import MAX_TITLE, rename_conversation
from memories.writing.editing import change_memory

LIST_PAGE = 30


@require_safe
@owner_view
def new_chat(request: HttpRequest, access: Access) -> HttpResponse:
    context = {
        "spaces": sorted(access.spaces(), key=lambda space: (not space.is_default, space.name)),
        "chosen": read_id(request.GET.get("space")) or access.space.id,
    }
    return render(request, "chat/new.html", _frame(access) | context)


@require_safe
@owner_view
def show_conversation(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    conversation = _find(access, id)
    at = read_id(request.GET.get("at"))
    # A message that has gone since the link was made leaves the end of the thread.
    wanted = access.messages().filter(conversation=conversation, id=at).first() if at else None
    is_early = wanted and wanted.position <= conversation.last_position - PAGE
    thread = load_thread(
        access, conversation, after=wanted.position - PAGE // 2 if wanted and is_early else None
    )
    return render(
        request, "chat/conversation.html", _frame(access, conversation) | {"thread": thread, "at": at}
    )


@require_safe
@owner_view
def more_messages(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    conversation = _find(access, id)
    before, after = _number(request, "before"), _number(request, "after")
    loaded = load_thread(access, conversation, before=before, after=after)
    # Only onwards: the page has what lies the other way.
    thread = Thread(
        loaded.entries, loaded.before if after is None else None, loaded.after if before is None else None
    )
    return render(request, "chat/thread.html", {"conversation": conversation, "thread": thread})


@require_safe
@owner_view
def more_conversations(request: HttpRequest, access: Access) -> HttpResponse:
    context = _listing(access, _number(request, "skip") or 0) | {"open_id": read_id(request.GET.get("open"))}
    return render(request, "chat/conversations.html", context)


@require_safe
@owner_view
def show_learned(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    """Shows it for all the messages of a page that wait on learning, so that a backlog is still one request."""
    conversation = _find(access, id)
    wanted = list(filter(None, map(read_id, request.GET.getlist("message")[-PAGE:])))
    messages = list(access.messages().filter(conversation=conversation, id__in=wanted).defer("content"))
    learned = load_learned(access, conversation.id, messages)
    return HttpResponse(
        render_to_string("chat/learned.html", {"message": each, "learned": learned[each.id]})
        for each in messages
    )


@require_POST
@owner_view
def rename(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    rename_conversation(access, _find(access, id), request.POST.get("title", ""))
    toast(request, gettext("Conversation renamed."))
    return go_to(request, reverse("conversation", args=[id]))


@require_POST
@owner_view
def share(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    memory = find(access.own_memories(), id)
    # A team's memory is in all its author's spaces already, and must stay with the team.
    if memory.scope == Memory.Scope.PRIVATE:
        memory = change_memory(access, memory, scope=Memory.Scope.SHARED)
    toast(request, gettext("This memory is now used in all your spaces."))
    return render(request, "chat/offer.html", {"verb": "share", "memory": memory})


def read_id(text: str | None) -> UUID | None:
    try:
        return UUID(text) if text else None
    except ValueError:
        raise Invalid(gettext("That is not a valid id.")) from None


def _number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name)
    if text and not (text.isdecimal() and len(text) < 10):
        raise Invalid(gettext("%s must be a whole number.") % name)
    return int(text) if text else None


def _find(access: Access, id: UUID) -> Conversation:
    return find(access.conversations().select_related("space").defer("summary"), id)


def _frame(access: Access, conversation: Conversation | None = None) -> dict[str, Any]:
    return _listing(access, 0) | {
        "section": "chat",
        "conversation": conversation,
        "open_id": conversation and conversation.id,
        "paused": access.vault.paused,
        "is_local": not provider_for().is_connected,
        "max_title": MAX_TITLE,
    }


def _listing(access: Access, skip: int) -> dict[str, Any]:
    latest = access.conversations().select_related("space").defer("summary").order_by("-updated_at", "id")
    found = list(latest[skip : skip + LIST_PAGE + 1])
    return {"conversations": found[:LIST_PAGE], "skip": skip + LIST_PAGE if found[LIST_PAGE:] else None}
