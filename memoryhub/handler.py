"""Extends Django's ASGI handler, with answers for two bad requests that no view or middleware gets to see."""

from typing import IO, Any

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpResponseBase, JsonResponse

from privacy.importing.limits import MAX_UPLOAD, MIB


class Handler(ASGIHandler):
    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        # Django would first spool the whole body to disk, however large it says that it is.
        headers = dict(scope["headers"])
        is_upload = headers.get(b"content-type", b"").lower().startswith(b"multipart/")
        limit = MAX_UPLOAD if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        # The form around a file is not part of the file.
        if int(headers.get(b"content-length", 0)) > limit + (MIB if is_upload else 0):
            response = JsonResponse({"detail": f"The request is larger than {limit // MIB} MB."}, status=413)
            await self.send_response(response, send)
        else:
            await super().handle(scope, receive, send)

    def create_request(
        self, scope: Any, body_file: IO[bytes]
    ) -> tuple[ASGIRequest, None] | tuple[None, HttpResponseBase]:
        try:
            return super().create_request(scope, body_file)
        except (ValueError, LookupError):
            return None, JsonResponse({"detail": "The Content-Type header is malformed."}, status=400)
