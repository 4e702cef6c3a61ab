from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext

from memories.errors import Forbidden
from memories.vaults.access import Access
from memories.web.decorators import owner_view
from memories.web.shortcuts import go_to, toast, user_of


def staff_view(
    view: Callable[Concatenate[HttpRequest, User, ...], HttpResponseBase],
) -> Callable[..., HttpResponseBase]:
    """Requires a staff login, passes its user, and shows times in that person's own zone."""

    @owner_view
    @wraps(view)
    def with_staff(request: HttpRequest, access: Access, /, **kwargs: Any) -> HttpResponseBase:
        if not user_of(request).is_staff:
            raise Forbidden(gettext("This page is for staff."))
        return view(request, user_of(request), **kwargs)

    return with_staff


def done(request: HttpRequest, news: str, page: str, *args: object) -> HttpResponse:
    toast(request, news)
    return go_to(request, reverse(page, args=args))
