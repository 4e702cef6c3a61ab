from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from memories.forgetting import erase
from memories.vaults.access import find
from memories.web.decorators import shows_a_form
from memories.web.shortcuts import go_to, page_of, posted, render_form
from privacy.models import Grant
from privacy.staff import grants
from privacy.staff.forms import GrantForm
from privacy.staff.owners import find_vault, name_owner
from privacy.staff.views.shortcuts import done, staff_view


@shows_a_form
@staff_view
def ask_for_grant(request: HttpRequest, staff: User, owner_ref: str) -> HttpResponse:
    grants.require_permission(staff)
    vault, form = find_vault(owner_ref), GrantForm(posted(request))
    if form.is_valid():
        length = timedelta(minutes=form.cleaned_data["minutes"])
        grant = grants.open_grant(staff, vault, form.cleaned_data["reason"], length)
        return go_to(request, reverse("staff_read", args=[grant.id]))
    return render_form(request, "staff/grant.html", form, person=name_owner(vault.owner_ref))


@require_safe
@staff_view
def read(request: HttpRequest, staff: User, id: UUID) -> HttpResponse:
    grant, typed = find(Grant.objects.all(), id), request.GET.get("q", "").strip()
    page = page_of(request, grants.read_memories(grants.granted_access(staff, grant), typed))
    context = {"grant": grant, "person": name_owner(grant.vault.owner_ref), "page": page, "typed": typed}
    return render(request, "staff/memories.html", context)


@require_POST
@staff_view
def forget(request: HttpRequest, staff: User, id: UUID, memory_id: UUID) -> HttpResponse:
    access = grants.granted_access(staff, find(Grant.objects.all(), id))
    erase(access, find(access.own_memories(), memory_id))
    return done(request, gettext("The memory is deleted. Its owner has the receipt."), "staff_read", id)


@require_POST
@staff_view
def end(request: HttpRequest, staff: User, id: UUID) -> HttpResponse:
    grant = find(Grant.objects.filter(vault__erased_at=None), id)
    grants.end_grant(staff, grant)
    return done(request, gettext("The grant has ended."), "staff_person", grant.vault.owner_ref)
