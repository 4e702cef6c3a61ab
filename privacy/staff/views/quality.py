from django.contrib.auth.models import User
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from memories.models import Audit, Conflict, Job, Vault
from memories.redaction import label
from memories.web.shortcuts import page_of
from privacy.staff.health import DAYS, recent_totals
from privacy.staff.owners import find_vault, name_owners
from privacy.staff.upkeep import start_work
from privacy.staff.views.shortcuts import done, staff_view


@require_safe
@staff_view
def show_quality(request: HttpRequest, staff: User) -> HttpResponse:
    audits = Audit.objects.filter(vault__erased_at=None).select_related("vault").order_by("-created_at")
    page = page_of(request, audits)
    people = name_owners(audit.vault.owner_ref for audit in page)
    outcomes = dict(
        Conflict.objects.filter(vault__erased_at=None).values_list("resolution").annotate(Count("id"))
    )
    named = [("", Conflict.Status.OPEN.label), *Conflict.Resolution.choices]
    context = {
        "page": page,
        "audits": [(audit, people[audit.vault.owner_ref]) for audit in page],
        "conflicts": [(name, outcomes.get(resolution, 0)) for resolution, name in named],
        "masked": [(label(name), count) for name, count in recent_totals("masked")],
        "rescans": Job.objects.filter(kind=Job.Kind.RESCAN, failed=False).count(),
        "period": DAYS,
    }
    return render(request, "staff/quality.html", context)


@require_POST
@staff_view
def audit(request: HttpRequest, staff: User, owner_ref: str = "") -> HttpResponse:
    return _start(request, staff, "audit", owner_ref, gettext("Audits started: %d."))


@require_POST
@staff_view
def rescan(request: HttpRequest, staff: User, owner_ref: str = "") -> HttpResponse:
    return _start(request, staff, "rescan", owner_ref, gettext("Rescans started: %d."))


def _start(request: HttpRequest, staff: User, action: str, owner_ref: str, news: str) -> HttpResponse:
    if not owner_ref:
        return done(request, news % start_work(staff, action, Vault.objects.all()), "staff_quality")
    one = Vault.objects.filter(id=find_vault(owner_ref).id)
    return done(request, news % start_work(staff, action, one), "staff_person", owner_ref)
