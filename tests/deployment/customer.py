"""One end user who keeps track of what the server has promised them."""

import json
import re
from collections import Counter
from uuid import uuid4

import httpx

from tests.helpers import fact
from tests.memoryhub.runtime.serving import eventually

ERASED = "I keep zorblatts"


def extract_what_is_kept(body):
    """A model that finds every "I keep ..."."""
    said = [entry["user"] for entry in json.loads(body["messages"][-1]["content"])["messages"]]
    return {"memories": [fact(quote) for text in said for quote in re.findall(r"I keep \w+", text)]}


class Customer:
    def __init__(self, urls, key):
        headers = {"Authorization": f"Bearer {key}", "X-End-User": uuid4().hex}
        self.clients = [
            httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=60, trust_env=False)
            for url in urls
        ]
        self.conversation = f"/conversations/{self.post('/conversations')['id']}"
        self.acknowledged = []
        self.say(ERASED)
        [memory] = eventually(lambda: self.get("/memories")["items"])
        self.client.delete(f"/memories/{memory['id']}").raise_for_status()
        self.acknowledged.clear()

    @property
    def client(self):
        """Each request goes to the next web server."""
        self.clients.append(self.clients.pop(0))
        return self.clients[0]

    def get(self, path):
        return self.client.get(path).raise_for_status().json()

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()

    def say(self, text):
        self.post(f"{self.conversation}/messages", messages=[{"role": "user", "content": text}])
        self.acknowledged.append(text)

    def ask(self, text):
        """A 502 acknowledges the question too: only the reply failed."""
        response = self.client.post(f"{self.conversation}/replies", json={"content": text})
        assert response.status_code in (200, 502), response.text
        self.acknowledged.append(text)
        return response

    def messages(self):
        return self.get(f"{self.conversation}/messages?limit=200")["items"]

    def check(self):
        """With no flush: the work has to finish by itself."""
        eventually(lambda: self.get("/status")["pending"] == self.get("/status")["failed"] == 0)
        said = Counter(message["content"] for message in self.messages() if message["role"] == "user")
        assert said == Counter(self.acknowledged)
        memories = self.get("/memories?status=all")["items"]
        assert sorted(memory["text"] for memory in memories) == sorted(self.acknowledged)
        assert all(len(memory["sources"]) == 1 for memory in memories)
        found = self.post("/search", query=ERASED, limit=50)["items"]
        assert {hit["text"] for hit in found if hit["type"] == "message"} >= set(self.acknowledged)
        assert "zorblatt" not in str(found) + str(self.post("/context", query=ERASED))
