from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from memories.models import Job
from memories.redaction import CONTACT_TYPES, SECRET_TYPES, label
from memories.vaults.access import Access
from memories.web.decorators import owner_view
from memories.web.shortcuts import go_to, render_form, toast
from memories.writing.vault_settings import change_settings
from privacy.views.forms import RetentionForm


@require_safe
@owner_view
def show_controls(request: HttpRequest, access: Access) -> HttpResponse:
    kept = {name: getattr(access.vault, name) for name in RetentionForm.base_fields}
    return _render(request, access, RetentionForm(initial=kept))


@require_POST
@owner_view
def pause(request: HttpRequest, access: Access) -> HttpResponse:
    vault = change_settings(access, paused="paused" in request.POST)
    return _done(request, gettext("Memory is paused.") if vault.paused else gettext("Memory is on again."))


@require_POST
@owner_view
def set_redaction(request: HttpRequest, access: Access) -> HttpResponse:
    change_settings(access, allowed_types=sorted(set(request.POST.getlist("allowed"))))
    return _done(request, gettext("Saved. It applies to what is already stored too."))


@require_POST
@owner_view
def set_retention(request: HttpRequest, access: Access) -> HttpResponse:
    form = RetentionForm(request.POST)
    if not form.is_valid():
        return _render(request, access, form)
    change_settings(access, **form.cleaned_data)
    return _done(request, gettext("Retention saved."))


def _render(request: HttpRequest, access: Access, retention: RetentionForm) -> HttpResponse:
    return render_form(
        request,
        "privacy/controls.html",
        retention,
        vault=access.vault,
        contacts=[(name, label(name)) for name in CONTACT_TYPES],
        secrets=[label(name) for name in SECRET_TYPES],
        rescanning=Job.objects.filter(vault=access.vault, kind=Job.Kind.RESCAN, failed=False).exists(),
    )


def _done(request: HttpRequest, news: str) -> HttpResponse:
    toast(request, news)
    return go_to(request, reverse("privacy"))
