from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.db import connection
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from memories.vaults.access import Access
from privacy.exporting.files import ExportFile, export_vault


def download(request: HttpRequest, access: Access, format: str) -> StreamingHttpResponse:
    return stream_file(request, export_vault(access, format))


def stream_file(request: HttpRequest, file: ExportFile) -> StreamingHttpResponse:
    # Django buffers the whole of a generator whose kind does not match the server's.
    body = _pull(file.chunks) if isinstance(request, ASGIRequest) else file.chunks
    response = StreamingHttpResponse(body, content_type=file.content_type)
    response["Content-Disposition"] = str(content_disposition_header(True, file.filename))
    response["Cache-Control"] = "no-store"
    response["X-Accel-Buffering"] = "no"
    return response


async def _pull(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    while chunk := await sync_to_async(_next_chunk)(chunks):
        yield chunk


def _next_chunk(chunks: Iterator[bytes]) -> bytes:
    try:
        return next(chunks, b"")
    finally:
        # A slow download must not keep one of the pool's connections.
        if not connection.in_atomic_block:
            connection.close()
