"""Events and journal notes on one line of days, the latest first."""

from dataclasses import dataclass
from datetime import date
from operator import itemgetter

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from memories.models import JournalNote, Memory
from memories.vaults.access import Access
from memories.views.browsing import turn_to_page
from memories.web.decorators import owner_view


@dataclass(frozen=True)
class Entry:
    day: date
    memory: Memory | None = None
    note: JournalNote | None = None


@require_safe
@owner_view
def timeline(request: HttpRequest, access: Access) -> HttpResponse:
    show = request.GET.get("show") if request.GET.get("show") in ("events", "notes") else ""
    dated = Q(kind=Memory.Kind.EVENT) | Q(occurred_at__isnull=False)
    events = access.own_memories().active().filter(dated).annotate(at=Coalesce("occurred_at", "stated_at"))
    sources = [
        *([events.order_by("-at", "id").values_list("at", "id")] if show != "notes" else []),
        *(
            [access.notes().order_by("-created_at", "id").values_list("created_at", "id")]
            if show != "events"
            else []
        ),
    ]

    def fetch(start: int, stop: int) -> list[Entry]:
        moments = sorted(
            (row for source in sources for row in source[:stop]), key=itemgetter(0), reverse=True
        )
        ids = [record_id for _, record_id in moments[start:stop]]
        memories = access.own_memories().select_related("space").in_bulk(ids)
        notes = access.notes().select_related("space", "conversation").in_bulk(ids)
        return [
            Entry(access.local_time(at).date(), memories.get(record_id), notes.get(record_id))
            for at, record_id in moments[start:stop]
        ]

    context = {
        "page": turn_to_page(request, fetch),
        "show": show,
        "today": access.local_time().date(),
        "journal_days": settings.JOURNAL_DAYS,
    }
    return render(request, "memories/timeline.html", context)
