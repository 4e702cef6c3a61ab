from html import unescape

from django.contrib.messages import get_messages
from django.urls import reverse

from tests.helpers import chat, in_threads


def url(name, record=None, **query):
    return reverse(name, args=[getattr(record, "id", record)] if record else [], query=query)


def read(client, name, record=None, **query):
    response = client.get(url(name, record, **query))
    assert response.status_code == 200
    return unescape(response.text)


def listed(client, **query):
    return [memory.text for memory in client.get(url("memories", **query)).context["page"].rows]


def toasts(response):
    return " ".join(map(str, get_messages(response.wsgi_request)))


def reply_to(access, question):
    """In a thread, since Playwright's event loop holds a browser test's own."""
    return in_threads(lambda: chat(access, question))[0].result().reply
