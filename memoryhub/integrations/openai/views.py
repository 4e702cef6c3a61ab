"""The views. The mount makes the Access, and turns a Refusal into a response."""

import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from django.http import HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.utils.translation import gettext

from memories.errors import NotFound, Refusal
from memories.providers.base import Event
from memories.vaults.access import Access
from memoryhub.integrations.bodies import read_json, validated
from memoryhub.integrations.openai.errors import describe_error, describe_model
from memoryhub.integrations.openai.history import History, Request, Sent
from memoryhub.integrations.openai.masking import mask_request
from memoryhub.integrations.openai.question import Turn, prepare_turn
from memoryhub.integrations.openai.relay import briefly, relay

_UNBUFFERED = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


async def complete(request: HttpRequest, admit: Callable[[HttpRequest], Access]) -> HttpResponseBase:
    turn, body = await briefly(_prepare, request, admit)
    stream = bool(body.get("stream"))
    events = relay(turn, body)
    if not stream:
        [completion] = [event async for event in events]
        return JsonResponse(completion)
    # Until the first chunk, a failure can still have a status of its own.
    first = await anext(events)
    with_usage = bool((body.get("stream_options") or {}).get("include_usage"))
    frames = _frames(first, events, with_usage=with_usage)
    return StreamingHttpResponse(frames, content_type="text/event-stream", headers=_UNBUFFERED)


def models(name: str = "") -> JsonResponse:
    model = describe_model()
    if name and name != model["id"]:
        raise NotFound(gettext("The only model here is %s.") % model["id"])
    return JsonResponse(model if name else {"object": "list", "data": [model]})


def _prepare(request: HttpRequest, admit: Callable[[HttpRequest], Access]) -> tuple[Turn, Sent]:
    access = admit(request)
    body = read_json(request)
    validated(Request, body)
    body = mask_request(body)
    name = request.headers.get("X-Conversation", "").strip()
    return prepare_turn(access, History(body["messages"]), name), body


async def _frames(first: Event, rest: AsyncGenerator[Event], *, with_usage: bool) -> AsyncGenerator[str]:
    async with aclosing(rest):
        yield _frame(first)
        try:
            async for event in rest:
                # We ask for usage always. A client that did not may expect a choice in every chunk.
                if event.get("choices") or with_usage:
                    yield _frame(event)
        except Refusal as refusal:
            yield _frame(describe_error(refusal)[1])
            return
    yield "data: [DONE]\n\n"


def _frame(event: Event) -> str:
    return f"data: {json.dumps(event)}\n\n"
