"""Helps any page's view to read its request and to answer."""

from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

M = TypeVar("M", bound=Model)
PAGE_SIZE = 25


def ask_to_log_in(request: HttpRequest) -> HttpResponse:
    return go_to(request, redirect_to_login(open_url(request) or "/").url)


def is_htmx(request: HttpRequest) -> bool:
    """Our own fetch calls send the same header."""
    return request.headers.get("HX-Request") == "true"


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    """Redirects the whole page, also from an HTMX request."""
    return HttpResponse(headers={"HX-Redirect": url}) if is_htmx(request) else HttpResponseRedirect(url)


def toast(request: HttpRequest, text: str, level: int = messages.SUCCESS) -> None:
    """Shows the text with this response, or after its redirect.

    It may travel in a cookie: fixed words and counts only.
    """
    messages.add_message(request, level, text)


def open_url(request: HttpRequest) -> str:
    """Returns the page that the browser shows, also when only a part of it is asked for."""
    if not is_htmx(request):
        return request.get_full_path()
    try:
        return urlsplit(request.headers.get("HX-Current-URL", ""))._replace(scheme="", netloc="").geturl()
    except ValueError:
        return ""


def page_of(request: HttpRequest, rows: QuerySet[M], size: int = PAGE_SIZE) -> Page[M]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def render_form(request: HttpRequest, template: str, form: BaseForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=422 if form.errors else 200)


def public_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL.rstrip("/") + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
