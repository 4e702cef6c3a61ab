"""Decorates the views of pages. A view lets a RequestError rise, and the middleware shows it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from memories.vaults.access import Access
from memories.vaults.owners import owner_access
from memories.web.shortcuts import ask_to_log_in

shows_a_form = require_http_methods(["GET", "HEAD", "POST"])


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
