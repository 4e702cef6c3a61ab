from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_GET

from memories.vaults.access import Access
from memories.web.decorators import owner_view, shows_a_form
from memories.web.shortcuts import go_to, page_of, posted, render_form, toast
from privacy.exporting import download
from privacy.importing import describe_import, imports_in_reach, start_import
from privacy.models import Import
from privacy.views.forms import ImportForm, errors_on

_IMPORTS_A_PAGE = 10


@require_GET
@owner_view
def export(request: HttpRequest, access: Access) -> HttpResponseBase:
    return download(request, access, request.GET.get("format", "json"))


@shows_a_form
@owner_view
def show_files(request: HttpRequest, access: Access) -> HttpResponse:
    form = ImportForm(access, posted(request), request.FILES or None)
    if form.is_valid():
        space = form.spaces.get(form.cleaned_data["space"], access.space)
        with errors_on(form, "file"):
            start_import(access.within(space), form.cleaned_data["file"], form.cleaned_data["person"])
            toast(request, gettext("The import has started. You can leave this page."))
            return go_to(request, reverse("privacy_files", fragment="imports"))
    imports = imports_in_reach(access).select_related("space").order_by("-created_at")
    page = page_of(request, imports, _IMPORTS_A_PAGE)
    return render_form(
        request,
        "privacy/files.html",
        form,
        page=page,
        imports=[(record, describe_import(record)) for record in page],
        running=any(record.status == Import.Status.PENDING for record in page),
    )
