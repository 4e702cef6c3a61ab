import socket
from urllib.parse import urlsplit

import httpx
import pytest


@pytest.mark.parametrize(("content_type", "limit"), [("application/json", 64), ("multipart/form-data", 2048)])
def test_a_body_past_the_limit_is_refused_before_it_is_sent(server, content_type, limit):
    head = (
        f"Host: localhost\r\nContent-Type: {content_type}\r\nContent-Length: {5 * 2**30}\r\nConnection: close"
    )
    with socket.create_connection(("127.0.0.1", urlsplit(server).port), timeout=30) as client:
        client.sendall(f"POST /api/v1/imports HTTP/1.1\r\n{head}\r\n\r\n".encode())
        answer = client.makefile().read()

    assert answer.startswith("HTTP/1.1 413") and f"larger than {limit} MB" in answer


def test_a_malformed_content_type_is_no_server_error(server):
    headers = {"Content-Type": "text/plain; charset*=bogus''%41"}
    response = httpx.post(f"{server}/api/v1/search", headers=headers, trust_env=False)

    assert (response.status_code, response.json()) == (
        400,
        {"detail": "The Content-Type header is malformed."},
    )
