"""Moves between pages: paging, and the way back after an action."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

from memories.web.shortcuts import PAGE_SIZE

T = TypeVar("T")
_LAST_PAGE = 100_000


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: Sequence[T]
    number: int
    has_next: bool


def turn_to_page(
    request: HttpRequest, fetch: Callable[[int, int], Sequence[T]], size: int = PAGE_SIZE
) -> Page[T]:
    """`fetch` takes a start and a stop. One row more than the page holds saves counting them all."""
    asked = request.GET.get("page", "")
    number = min(max(int(asked), 1), _LAST_PAGE) if asked.isdecimal() and len(asked) < 10 else 1
    rows = fetch((number - 1) * size, number * size + 1)
    if not rows and number > 1:
        # The page's last row was just forgotten, or the link is old.
        number, rows = 1, fetch(0, size + 1)
    return Page(rows[:size], number, len(rows) > size)


def next_url(request: HttpRequest) -> str:
    """Returns where the caller asked to go afterwards, if that is a path of this site."""
    url = request.POST.get("next") or request.GET.get("next", "")
    is_path = url.startswith("/") and url.isprintable() and len(url) <= 2000
    return url if is_path and url_has_allowed_host_and_scheme(url, allowed_hosts=None) else ""
