"""A caller of the REST API, through Django's test client or, with `url`, over a real socket."""

import json
from dataclasses import dataclass, replace
from functools import cache
from urllib.parse import quote

import httpx
from django.test import Client

from tests.helpers import work

ALL = ("read", "write", "export", "erase")


# Making either takes longer than most requests do.
django_client, socket_client = cache(Client), cache(httpx.Client)


@dataclass(frozen=True)
class Api:
    key: str
    end_user: str = ""
    space: str = ""
    url: str = ""

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def headers(self):
        named = {"X-End-User": quote(self.end_user), "X-Space": quote(self.space)}
        return {"Authorization": f"Bearer {self.key}"} | {name: text for name, text in named.items() if text}

    def send(self, line, body=None, once=None, headers=None):
        """`line` is a method and a path. A body of bytes is sent as it is."""
        method, path = line.split(" ", 1)
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = self.headers | ({"Idempotency-Key": once} if once else {}) | (headers or {})
        if self.url:
            url = f"{self.url}/api/v1{path}"
            return socket_client().request(method, url, content=data, headers=headers, timeout=60)
        return django_client().generic(method, f"/api/v1{path}", data, "application/json", headers=headers)

    def __call__(self, line, body=None, **options):
        response = self.send(line, body, **options)
        assert response.status_code == 200, (line, response.content)
        return response.json()

    def refused(self, status, line, body=None, **options):
        response = self.send(line, body, **options)
        assert response.status_code == status, (line, response.content)
        assert response.headers["Content-Type"] == "application/json"
        detail = response.json()["detail"]
        assert isinstance(detail, str) and detail
        return detail

    def upload(self, name, data, once=None):
        files = {"file": (name, data)}
        form = httpx.Request("POST", "http://testserver", files=files)
        headers = self.headers | ({"Idempotency-Key": once} if once else {})
        return django_client().generic(
            "POST", "/api/v1/imports", form.read(), form.headers["Content-Type"], headers=headers
        )

    def add(self, text, **details):
        return self("POST /memories", {"text": text, **details})

    def texts(self, path="/memories"):
        return sorted(item["text"] for item in self(f"GET {path}")["items"])

    def found(self, query, **options):
        return [hit["text"] for hit in self("POST /search", {"query": query, **options})["items"]]

    def say(self, *texts, **options):
        conversation = self("POST /conversations", options)["id"]
        messages = [{"role": "user", "content": text} for text in texts]
        return conversation, self(f"POST /conversations/{conversation}/messages", {"messages": messages})[
            "items"
        ]

    def tell(self, *texts, **options):
        said = self.say(*texts, **options)
        self("POST /flush")
        work()
        return said

    def new_replies(self):
        """The path for replies in a new conversation."""
        return f"/conversations/{self('POST /conversations')['id']}/replies"


def events_in(response):
    blocks = (block.splitlines() for block in response.text.strip().split("\n\n"))
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in blocks]
