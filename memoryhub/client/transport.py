"""An operation is written once, as a generator that yields requests and is sent their answers.

`Blocking` and `Awaiting` each drive such a generator, and that is all that differs between them.
"""

from collections.abc import Callable, Coroutine, Generator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, ParamSpec, Self, TypeVar, overload
from urllib.parse import quote

import httpx

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    body: dict[str, Any] | None = None
    query: dict[str, Any] | None = None


Steps = Generator[Call, Any, T]
# A function is asked at each request, so that one agent can serve many people.
EndUser = str | Callable[[], str] | None


class MemoryHubError(Exception):
    """The server refused. One that cannot be reached raises httpx's own errors."""

    def __init__(self, status: int, detail: str, retry_after: int | None = None) -> None:
        super().__init__(status, detail, retry_after)
        self.status, self.detail, self.retry_after = status, detail, retry_after

    def __str__(self) -> str:
        return f"{self.status}: {self.detail}"


class _Connection:
    def __init__(
        self, url: str, key: str, *, end_user: EndUser = None, space: str | None = None, timeout: float = 60
    ) -> None:
        """`url` is the server's root. A service key needs `end_user`, and may name a `space`."""
        self._end_user, self._space = end_user, space
        self._connect(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=timeout)

    def for_user(self, end_user: EndUser) -> Self:
        """Returns the same connection, for another of a service's end users."""
        other = copy(self)
        other._end_user = end_user
        return other

    def _connect(self, **options: Any) -> None:
        raise NotImplementedError

    def _request(self, call: Call) -> dict[str, Any]:
        end_user = self._end_user() if callable(self._end_user) else self._end_user
        names = {"X-End-User": end_user, "X-Space": self._space}
        return {
            "method": call.method,
            "url": call.path,
            "headers": {header: quote(name, safe="") for header, name in names.items() if name},
            "json": call.body and _given(call.body),
            "params": call.query and _given(call.query),
        }


class Blocking(_Connection):
    def _connect(self, **options: Any) -> None:
        self._http = httpx.Client(**options)

    def run(self, steps: Steps[T]) -> T:
        answer = None
        while not isinstance(step := _advance(steps, answer), StopIteration):
            answer = _read(self._http.request(**self._request(step)))
        result: T = step.value
        return result

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Awaiting(_Connection):
    def _connect(self, **options: Any) -> None:
        self._http = httpx.AsyncClient(**options)

    async def run(self, steps: Steps[T]) -> T:
        answer = None
        while not isinstance(step := _advance(steps, answer), StopIteration):
            answer = _read(await self._http.request(**self._request(step)))
        result: T = step.value
        return result

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class Operation(Generic[P, T]):
    """Makes steps a method: one that returns on a `Blocking` client, and is awaited on an `Awaiting` one."""

    def __init__(self, steps: Callable[P, Steps[T]]) -> None:
        self._steps = steps

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        return wraps(self._steps)(lambda *args, **kwargs: client.run(self._steps(*args, **kwargs)))


def _advance(steps: Steps[Any], answer: Any) -> Call | StopIteration:
    try:
        return steps.send(answer)
    except StopIteration as end:
        return end


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _read(response: httpx.Response) -> Any:
    if response.is_success:
        return response.json() if response.content else None
    detail = response.reason_phrase
    # A proxy's error page is not ours, and not JSON.
    with suppress(ValueError, LookupError, TypeError):
        detail = str(response.json()["detail"])
    wait = response.headers.get("Retry-After", "")
    raise MemoryHubError(response.status_code, detail, int(wait) if wait.isdecimal() else None)
