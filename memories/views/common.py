"""What every page's view starts and ends with. A view lets a Refusal rise: the middleware shows it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone

from memories.access import Access
from memories.vaults import owner_access


def owner_view(
    view: Callable[Concatenate[HttpRequest, Access, ...], HttpResponseBase],
) -> Callable[..., HttpResponseBase]:
    """Requires a login, passes the owner's Access, and shows times in the vault's zone."""

    @wraps(view)
    def with_access(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not isinstance(request.user, User):
            return ask_to_log_in(request)
        access = owner_access(request.user)
        with timezone.override(access.vault.time_zone):
            return view(request, access, *args, **kwargs)

    return with_access


def ask_to_log_in(request: HttpRequest) -> HttpResponse:
    # After the login, back to the page that was open, not to a fragment or an action.
    page = (
        _path_of(request.headers.get("HX-Current-URL", "/")) if is_htmx(request) else request.get_full_path()
    )
    return go_to(request, redirect_to_login(page).url)


def is_htmx(request: HttpRequest) -> bool:
    """Our own fetch calls send the same header."""
    return request.headers.get("HX-Request") == "true"


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    """Redirects the whole page, also from an HTMX request."""
    return HttpResponse(headers={"HX-Redirect": url}) if is_htmx(request) else HttpResponseRedirect(url)


def toast(request: HttpRequest, text: str, level: int = messages.SUCCESS) -> None:
    """Shown with this response, or after its redirect. It may travel in a cookie: fixed words and counts only."""
    messages.add_message(request, level, text)


def _path_of(url: str) -> str:
    try:
        return urlsplit(url)._replace(scheme="", netloc="").geturl()
    except ValueError:
        return "/"
